// The functions of the C API, on host memory.
#include "c/call.hpp"
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class EigInC : public Fixture {
 protected:
  /// A packed matrix of order 2, or a vector of that length, with its view.
  template <class T>
  struct Two : std::vector<T> {
    explicit Two(std::vector<T> entries)
        : std::vector<T>(std::move(entries)),
          view(verla_column_major(this->data(), VERLA_FLOAT16 + static_cast<int>(type_of<T>), 2,
                                  static_cast<Index>(this->size()) / 2)) {}
    Two(const Two&) = delete;
    operator const verla_view*() const { return &view; }

    verla_view view;
  };

  verla_queue handle{queue, "under test"};
  Two<double> triangular{{1, 0, 3, 5}};
  Two<Number> values{{7, 7}};
  Two<Number> vectors{{7, 7, 7, 7}};
};

TEST_P(EigInC, GivesEitherSideAndTheConditions) {
  const Two<Number> left({7, 7, 7, 7});
  const Two<double> conditions({7, 7});
  const verla_eig_options options{sizeof options, nullptr, 0, nullptr, left, conditions, 0, 0};
  ASSERT_EQ(verla_eig(&handle, triangular, values, vectors, &options), VERLA_SUCCESS) << verla_message();
  const std::size_t one = values[0] == 1.0 ? 0 : 1;
  EXPECT_EQ(values[1 - one], 5.0);
  EXPECT_LT(std::abs(vectors[2 * (1 - one)] - 0.6) + std::abs(left[2 * one + 1] + 0.6), 1e-15);
  EXPECT_NEAR(conditions[0], 1.25, 1e-15);
  EXPECT_EQ(verla_eig(&handle, triangular, conditions, nullptr, nullptr), VERLA_INVALID_ARGUMENT);
}

TEST_P(EigInC, ADefectiveMatrixHasVectorsOnlyIfThatIsAllowed) {
  const Two<double> jordan({2, 0, 1, 2});
  verla_report report{};
  double rcond = 1;
  verla_eig_options options{sizeof options, &report, 0, &rcond, nullptr, nullptr, 0, 0};
  EXPECT_EQ(verla_eig(&handle, jordan, values, vectors, &options), VERLA_NUMERICAL_ERROR);
  EXPECT_EQ(report.verdict, VERLA_DEFECTIVE);
  EXPECT_EQ(values[0], 7.0);
  EXPECT_EQ(verla_eig(&handle, jordan, values, nullptr, &options), VERLA_SUCCESS);
  EXPECT_EQ(values[0], 2.0);
  options.allow_defective = 1;
  EXPECT_EQ(verla_eig(&handle, jordan, values, vectors, &options), VERLA_SUCCESS);
  EXPECT_LT(rcond, 1e-8);
}

TEST_P(EigInC, AReorderedFormIsThatOfTheFirstMatrix) {
  const Two<double> lower({1, 3, 0, 5});
  const Two<double> t({7, 7, 7, 7});
  const Two<double> q({7, 7, 7, 7});
  const Two<double> s({7, 7, 7, 7});
  const Two<double> z({7, 7, 7, 7});
  ASSERT_EQ(verla_hessenberg(&handle, lower, t, nullptr, nullptr), VERLA_SUCCESS) << verla_message();
  EXPECT_EQ(t, lower);
  ASSERT_EQ(verla_schur(&handle, lower, t, q, nullptr, nullptr), VERLA_SUCCESS) << verla_message();
  const Two<Index> second({0, 1});
  ASSERT_EQ(verla_reorder_schur(&handle, t, q, second, s, z, values, nullptr), VERLA_SUCCESS) << verla_message();
  EXPECT_LT(std::abs(values[0] - t[3]), 1e-14);
  EXPECT_LT(std::abs(z[0] - s[0] * z[0]) + std::abs(3 * z[0] + 5 * z[1] - s[0] * z[1]), 1e-14);
  EXPECT_NEAR(std::hypot(z[0], z[1]), 1, 1e-15);
  EXPECT_EQ(verla_reorder_schur(&handle, t, q, second, s, q, nullptr, nullptr), VERLA_INVALID_ARGUMENT);

  verla_report report{};
  const verla_options options{sizeof options, &report, 0};
  const Two<double> spoilt({1, 0, NAN, 1});
  EXPECT_EQ(verla_reorder_schur(&handle, t, spoilt, second, s, z, nullptr, &options), VERLA_NUMERICAL_ERROR);
  EXPECT_EQ(report.verdict, VERLA_NON_FINITE_INPUT);
}

VERLA_INSTANTIATE(EigInC, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
