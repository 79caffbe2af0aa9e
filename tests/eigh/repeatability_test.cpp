// The same input gives the same bits.
#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "backends/cpu/module.hpp"
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

using detail::cpu::InstructionSet;

class Processor : public Fixture {};

TEST_P(Processor, ThreadsChangeNoBitOfALargeMatrix) {
  const Dense a = generator.random(effort(700, 0, 40));
  for (const bool vectors : {true, false}) {
    const auto solve_on = [&](int threads) {
      return testing::solve(Queue(Device::cpu(), {.threads = threads}), dtype, a, {.vectors = vectors});
    };
    const Answer serial = solve_on(1);
    EXPECT_EQ(serial.reports[0].status, Status::ok);
    for (const int threads : {2, 3}) EXPECT_TRUE(same_bits(solve_on(threads), serial)) << threads;
  }
}

TEST_P(Processor, ThreadsChangeNoBitOfTwoStages) {
  const Dense a = generator.random(effort(421, 0, 131));
  for (const Index delay : {32, 64}) {
    const auto solve_on = [&](int threads) {
      const Queue threaded(Device::cpu(), {.threads = threads});
      force_two_stages(threaded);
      tuning_of<TridiagonalTuning>(threaded).band_delay = delay;
      return testing::solve(threaded, dtype, a, {.vectors = false});
    };
    const Answer serial = solve_on(1);
    EXPECT_EQ(serial.reports[0].status, Status::ok);
    for (const int threads : {2, 5}) EXPECT_TRUE(same_bits(solve_on(threads), serial)) << delay << " on " << threads;
  }
}

TEST_P(Processor, EveryInstructionSetThatItHasPasses) {
  const Dense small = stack(generator.families(8));
  const Dense medium = stack(generator.families(effort(67, 0, 33)));
  const Dense large = generator.random(effort(301, 0, 70));
  for (const InstructionSet set : {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
    if (set > detail::cpu::best_instruction_set()) break;
    SCOPED_TRACE(static_cast<int>(set));
    queue = Queue(detail::cpu::open_stream({}, set));
    EXPECT_TRUE(solves(small));
    EXPECT_TRUE(solves(medium));
    EXPECT_TRUE(solves(large, {.input = Layout::row_major, .output = Layout::padded_rows}));
    force_two_stages(queue);
    EXPECT_TRUE(solves(generator.random(effort(141, 0, 70))));
  }
}

VERLA_INSTANTIATE(Processor, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cpu}));

class LinkOrder : public Fixture {
 protected:
  /// Of the answers for the identity, on which MAGMA failed, and for a matrix that needs real products.
  std::string digest() {
    std::string bytes;
    for (const Index n : effort<Sizes>({48, 128, 129}, {48, 128, 129}, {48})) {
      const Dense a = stack({identity(n), generator.random(n)});
      const Answer answer = solve(a);
      EXPECT_TRUE(passes(a, answer));
      for (const Dense* factor : {&answer.values, &answer.vectors}) {
        bytes.append(reinterpret_cast<const char*>(factor->entries.data()), factor->entries.size() * sizeof(Number));
      }
    }
    return std::to_string(std::hash<std::string>{}(bytes));
  }

  static bool garbage_is_bound() {
    double product = 0;
    const auto cblas_ddot = reinterpret_cast<double (*)()>(dlsym(RTLD_DEFAULT, "cblas_ddot"));
    if (cblas_ddot != nullptr) product = cblas_ddot();
    return product == VERLA_GARBAGE_RESULT && dlsym(RTLD_DEFAULT, "dsyevd_") != nullptr;
  }
};

/// Sets an environment variable until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name), before_(environment(name)) {
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { before_.empty() ? unsetenv(name_) : setenv(name_, before_.c_str(), 1); }

 private:
  const char* name_;
  std::string before_;
};

// A death test of this style starts the program anew and runs this test again, up to and including its statement.
// That process loads the garbage library before all others, and inherits the digest of this one.
TEST_P(LinkOrder, AGarbageLapackLoadedFirstChangesNoBit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const std::string own = digest();
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib";
  const std::string inherited = environment("VERLA_TEST_CLEAN_DIGEST");
  const ScopedVariable clean("VERLA_TEST_CLEAN_DIGEST", own);
  const ScopedVariable preload("LD_PRELOAD",
                               (folder / VERLA_GARBAGE_LIBRARY).string() + " " + environment("LD_PRELOAD"));
  const auto compare = [&] {
    const bool same = own == inherited && !HasFailure();
    std::cerr << (garbage_is_bound() ? "garbage loaded, " : "nothing loaded, ") << (same ? "same bits" : "other bits");
    std::_Exit(0);
  };
  EXPECT_EXIT(compare(), ::testing::ExitedWithCode(0), "garbage loaded, same bits");
}

VERLA_INSTANTIATE(LinkOrder, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
