// The doctor names a back end that is wrong. tests/cli runs the whole of it on sound ones.
#include "eig/column_tasks.hpp"
#include "emulator/emulator.hpp"
#include "support/after_each.hpp"
#include "support/fixture.hpp"
#include "support/sabotage.hpp"
#include "verify/doctor/examiner.hpp"

namespace verla::testing {
namespace {

class Doctor : public Fixture {
 protected:
  /// "routine in type: fault", for each that has one.
  [[nodiscard]] std::vector<std::string> faults(const Queue& patient, const std::string& routine) const {
    std::vector<std::string> found;
    const std::vector<Examination> all =
        diagnosing::Examiner({{"as it is", patient, 12}}, open_queue(backend), routine).run();
    EXPECT_FALSE(all.empty());
    for (const Examination& each : all) {
      if (!each.fault.empty()) found.push_back(each.routine + " in " + each.dtype + ": " + each.fault);
    }
    return found;
  }
};

TEST_P(Doctor, NamesACorruptedRealPartOfAComplex32Sum) {
  EXPECT_EQ(faults(queue, "sparse sum").size(), 0);
  const Sabotage sabotage(queue, dtype, Fault::lost_real_half);
  const std::vector<std::string> found = faults(queue, "sparse sum");
  ASSERT_EQ(found.size(), 1);
  EXPECT_TRUE(mentions(found[0], {"sparse sum in complex32", "the real part of result[0] is 0, not "}));
}

TEST_P(Doctor, NamesAWrongEigenvector) {
  force_tuning_down(queue);
  const Sabotage sabotage(queue, dtype, Fault::lost_eigenvector);
  const std::vector<std::string> found = faults(queue, "heevd");
  ASSERT_EQ(found.size(), 2);
  EXPECT_TRUE(mentions(found[0], {"heevd in float32", "v[0] of member 0 is 0, not 1", "order 1"}));
  EXPECT_TRUE(mentions(found[1], {"heevd in complex64", "the real part of v[0]"}));
}

TEST_P(Doctor, NamesAFormThatIsNotSimilar) {
  using Deliver = detail::DeliverColumns<double>;
  force_tuning_down(queue);
  const AfterEach<Deliver> fault(queue,
                                 [](detail::Stream& on, const Deliver& job) { nudge_entry(on, job.call.t, 0, 0); });
  const std::vector<std::string> found = faults(queue, "gehrd");
  ASSERT_EQ(found.size(), 1);
  EXPECT_TRUE(mentions(found[0], {"gehrd in float64", "the error of the factors of member 0", "not under 30"}));
}

VERLA_INSTANTIATE(Doctor, targets({Dtype::float32}));

class DoctorOfEvents : public Doctor {};

TEST_P(DoctorOfEvents, NamesAnEventThatCompletesEarly) {
  const std::vector<std::string> found = faults(Queue(open_hasty_emulator()), "rot");
  ASSERT_EQ(found.size(), 7);
  for (const std::string& fault : found)
    EXPECT_TRUE(mentions(fault, {"rot in ", "the event completed before its work", "x[0] is"}));
}

VERLA_INSTANTIATE(DoctorOfEvents, targets({Dtype::float32}, {Backend::emulator}));

}  // namespace
}  // namespace verla::testing
