// The C API, on views in host memory and on the device.
#include <deque>
#include <thread>

#include "c/call.hpp"
#include "support/fixture.hpp"
#include "verify/specimens/householder.hpp"

namespace verla::testing {
namespace {

class CApi : public Fixture {
 protected:
  struct Held {
    GuardedArray array;
    verla_view view;

    operator const verla_view*() const { return &view; }
    [[nodiscard]] Dense read() const { return array.read(); }
  };

  const Held& hold(const Dense& a, std::optional<Dtype> as = {}) {
    GuardedArray array(home, as.value_or(dtype), a, Layout::padded_rows);
    const auto [data, rows, cols, row_stride, col_stride, count, batch_stride] = array.any_view().layout;
    const std::int32_t code = VERLA_FLOAT16 + static_cast<int>(array.any_view().type);
    const verla_view view{data, code, rows, cols, row_stride, col_stride, count, batch_stride};
    return held.emplace_back(Held{std::move(array), view});
  }

  /// Runs a test with its arrays in each place.
  void in_both_places(const std::function<void()>& test) {
    for (const Queue& place : {Queue(Device::cpu()), queue}) {
      home = place;
      test();
    }
  }

  static Verdict ends_in(verla_status expected, verla_status got, std::initializer_list<std::string_view> words = {}) {
    if (got != expected) return ::testing::AssertionFailure() << "status " << got << ": " << verla_message();
    return mentions(verla_message(), words);
  }
  static Verdict succeeds(verla_status got) { return ends_in(VERLA_SUCCESS, got); }

  verla_queue handle{queue, "under test"};
  Queue home = queue;
  std::deque<Held> held;
};

TEST_P(CApi, SolvesAWholeSpectrumOrAPart) {
  in_both_places([&] {
    const Dense a = generator.random(9, 2);
    const Held& w = hold(Dense(9, 1, 2), type.real);
    const Held& v = hold(a);
    std::array<verla_report, 2> reports{};
    verla_eigh_options options{};
    options.size = sizeof options;
    options.reports = reports.data();
    ASSERT_TRUE(succeeds(verla_eigh(&handle, v, w, v, &options)));
    EXPECT_LT(std::ranges::max(eigh_errors(a, w.read(), v.read(), dtype)), eigh_limit);
    EXPECT_EQ(reports[1].verdict, VERLA_OK);

    const Held& spaced = hold(tabulate(9, 9, [](Index i, Index j) { return static_cast<double>(i == j ? i : 0); }));
    const Held& some = hold(Dense(3, 1), type.real);
    options.subset = VERLA_BY_INDEX;
    options.first = 4;
    ASSERT_TRUE(succeeds(verla_eigh(&handle, spaced, some, nullptr, &options)));
    EXPECT_NEAR(some.read()(2, 0).real(), 6, 100 * type.epsilon);

    std::int64_t found = 0;
    options.subset = VERLA_BY_VALUE;
    options.low = 0.5;
    options.high = 2.5;
    options.found = &found;
    ASSERT_TRUE(succeeds(verla_eigh(&handle, spaced, some, hold(Dense(9, 3)), &options)));
    EXPECT_EQ(found, 2);
    EXPECT_NEAR(some.read()(1, 0).real(), 2, 100 * type.epsilon);
    options.high = 7.5;
    EXPECT_TRUE(ends_in(VERLA_INVALID_ARGUMENT, verla_eigh(&handle, spaced, some, nullptr, &options), {"room for 7"}));
  });
}

TEST_P(CApi, FactorsAndFits) {
  in_both_places([&] {
    const Dense a = rounded(generator.gaussian(9, 4), dtype);
    const Held& q = hold(Dense(9, 4));
    const Held& r = hold(Dense(4, 4));
    ASSERT_TRUE(succeeds(verla_qr(&handle, hold(a), q, r, nullptr)));
    EXPECT_LT(qr_error(a, q.read(), r.read(), dtype), qr_limit);

    const Held& packed = hold(a);
    const Held& tau = hold(Dense(4, 1));
    const Held& reduced = hold(a);
    ASSERT_TRUE(succeeds(verla_geqrf(&handle, packed, tau, nullptr, nullptr)));
    ASSERT_TRUE(succeeds(verla_unmqr(&handle, VERLA_LEFT, VERLA_ADJOINT, packed, tau, reduced, nullptr)));
    ASSERT_TRUE(succeeds(verla_ungqr(&handle, packed, tau, nullptr)));
    EXPECT_LT(qr_error(a, packed.read(), upper_part(leading_block(reduced.read(), 4, 4)), dtype), qr_limit);

    const Held& x = hold(Dense(4, 4));
    std::int64_t rank = 0;
    const verla_lstsq_options options{sizeof options, nullptr, 0, nullptr, &rank};
    ASSERT_TRUE(succeeds(verla_lstsq(&handle, hold(a), hold(a), x, &options)));
    EXPECT_EQ(rank, 4);
    EXPECT_LT(distance(x.read(), identity(4)), qr_limit * error_unit(9, dtype));
  });
}

TEST_P(CApi, RotatesAndReducesExactly) {
  in_both_places([&] {
    const Held& x = hold(Dense(2, 1, 1, 1.0));
    const Held& y = hold(Dense(2, 1, 1, 3.0));
    ASSERT_TRUE(succeeds(verla_rotate(&handle, x, y, 2, 1, 0)));
    ASSERT_TRUE(succeeds(verla_reflect(&handle, x, y, 1, 2, 0)));
    EXPECT_TRUE(identical(x.read(), Dense(2, 1, 1, 15.0)));
    EXPECT_EQ(y.read()(1, 0), 5.0);

    const std::array<std::int32_t, 3> offsets{1, 3, 4};
    const std::array<std::int32_t, 3> columns{1, 2, 2};
    const GuardedArray values(Queue(Device::cpu()), dtype, Dense(3, 1, 1, 2.0));
    const void* const entries = dispatch(dtype, [&]<class T>() -> void* { return values.view<T>().data; });
    const verla_sparse_view arrays{VERLA_CSR, 1, VERLA_INT32,    x.view.type,    2,
                                   2,         3, offsets.data(), columns.data(), entries};
    verla_sparse* a = nullptr;
    ASSERT_TRUE(succeeds(verla_sparse_create(&handle, &arrays, &a)));
    EXPECT_TRUE(succeeds(verla_sparse_reduce(&handle, a, VERLA_SUM, VERLA_IDENTITY, VERLA_EACH_ROW, x)));
    EXPECT_TRUE(succeeds(verla_sparse_multiply(&handle, a, VERLA_TRANSPOSED, x, y)));
    verla_sparse_destroy(a);
    EXPECT_EQ(x.read().entries, (std::vector<Number>{4, 2}));
    EXPECT_EQ(y.read().entries, (std::vector<Number>{8, 12}));
  });
}

TEST_P(CApi, SaysWhatWentWrong) {
  Dense spoiled = generator.random(3, 2);
  spoiled(1, 1, 1) = not_a_number;
  const Held& a = hold(spoiled);
  const Held& w = hold(Dense(3, 1, 2), type.real);
  std::array<verla_report, 2> reports{};
  const verla_options plain{sizeof plain, reports.data(), 0};
  EXPECT_TRUE(ends_in(VERLA_NUMERICAL_ERROR, verla_eigh(&handle, a, w, nullptr, nullptr), {"1", "non_finite_input"}));
  EXPECT_TRUE(ends_in(VERLA_NUMERICAL_ERROR, verla_geqrf(&handle, a, hold(Dense(3, 1, 2)), nullptr, &plain)));
  EXPECT_EQ(reports[0].verdict, VERLA_OK);
  EXPECT_EQ(reports[1].verdict, VERLA_NON_FINITE_INPUT);
  std::thread([] { EXPECT_STREQ(verla_message(), ""); }).join();

  const auto refuses = [](verla_status got, std::initializer_list<std::string_view> words) {
    return ends_in(VERLA_INVALID_ARGUMENT, got, words);
  };
  EXPECT_TRUE(refuses(verla_eigh(nullptr, a, w, nullptr, nullptr), {"verla_eigh", "a queue", "null"}));
  EXPECT_TRUE(refuses(verla_eigh(&handle, a, nullptr, nullptr, nullptr), {"w", "null"}));
  EXPECT_TRUE(refuses(verla_eigh(&handle, a, hold(Dense(4, 1, 2), type.real), nullptr, nullptr), {"w", "4"}));
  EXPECT_TRUE(refuses(verla_rotate(&handle, w, w, 1, 0, 0), {"apart"}));
  verla_view untyped = a.view;
  untyped.type = 0;
  EXPECT_TRUE(refuses(verla_copy(&handle, a, &untyped), {"verla_type"}));

  verla_queue* none = &handle;
  EXPECT_TRUE(refuses(verla_queue_create("gpu", nullptr, &none), {"'gpu'"}));
  EXPECT_TRUE(ends_in(VERLA_DEVICE_ERROR, verla_queue_create("cuda:99", nullptr, &none), {"cuda:99"}));
  EXPECT_EQ(none, nullptr);
  void* memory = nullptr;
  EXPECT_TRUE(ends_in(VERLA_OUT_OF_MEMORY, verla_allocate(&handle, Index{1} << 50, &memory)));
  EXPECT_TRUE(succeeds(verla_allocate(&handle, 8, &memory)));
  verla_release(&handle, memory);
  EXPECT_STREQ(verla_message(), "");
  EXPECT_EQ(verla_version(), version());
}

TEST_P(CApi, ReadsTheOptionsOfOlderAndNewerPrograms) {
  struct Later {
    verla_options known;
    std::int64_t added;
  };
  verla_report report{};
  const auto factor = [&](std::size_t size, std::int64_t added) {
    const Later options{{size, &report, 1}, added};
    return verla_geqrf(&handle, hold(identity(2)), hold(Dense(2, 1)), nullptr, &options.known);
  };
  ASSERT_TRUE(succeeds(factor(offsetof(verla_options, skip_check), 1)));
  EXPECT_EQ(report.verdict, VERLA_OK);
  ASSERT_TRUE(succeeds(factor(sizeof(Later), 0)));
  EXPECT_EQ(report.verdict, VERLA_UNCHECKED);
  EXPECT_TRUE(ends_in(VERLA_INVALID_ARGUMENT, factor(sizeof(Later), 1), {"later version"}));
  EXPECT_TRUE(ends_in(VERLA_INVALID_ARGUMENT, factor(0, 0), {"sizeof"}));
}

VERLA_INSTANTIATE(CApi, targets({Dtype::float32, Dtype::complex128}));

}  // namespace
}  // namespace verla::testing
