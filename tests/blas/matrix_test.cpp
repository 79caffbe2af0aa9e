// gemm and trsm.
#include "blas/routines.hpp"

namespace verla::testing {
namespace {

constexpr std::array all_forms{Form::plain, Form::transposed, Form::conjugated, Form::adjoint};

Dense scaled(Dense a, Number factor) {
  for (Number& x : a.entries) x *= factor;
  return a;
}

Dense product_of(const Dense& a, const Dense& b) {
  std::vector<Dense> members{Dense(a.rows, b.cols, 0)};
  for (Index m = 0; m < a.count; ++m)
    members.push_back(times_adjoint(a.member(m), in_form(b.member(m), Form::adjoint)));
  return stack(members);
}

/// `a` with `outside` in the other triangle, and `diagonal`, if given, on the diagonal.
Dense triangle_of(Dense a, Triangle triangle, Number outside, std::optional<Number> diagonal) {
  for (Index at = 0; at < std::ssize(a.entries); ++at) {
    const Index i = at % a.rows;
    const Index j = at / a.rows % a.cols;
    if (triangle == Triangle::lower ? i < j : i > j) a.entries[at] = outside;
    if (i == j && diagonal) a.entries[at] = *diagonal;
  }
  return a;
}

class MatrixRoutines : public BlasFixture {
 protected:
  /// Each operand of each call gets another layout.
  GuardedArray place(const Dense& a) { return {queue, dtype, a, all_layouts.at(engine() % all_layouts.size())}; }

  Dense multiply(Number alpha, const Dense& a, const Dense& b, Number beta, const Dense& c,
                 const GemmOptions& options = {}) {
    const std::array arrays{place(a), place(b), place(c)};
    dispatch(dtype, [&]<class T>() {
      gemm(queue, narrow<T>(alpha), arrays[0].view<T>(), arrays[1].view<T>(), narrow<T>(beta), arrays[2].view<T>(),
           options);
    });
    return arrays[2].read();
  }

  /// What trsm must not read is NaN.
  Dense divide(Triangle triangle, Number alpha, const Dense& a, const Dense& b, const TrsmOptions& options = {}) {
    const auto diagonal = options.unit_diagonal ? std::optional<Number>(not_a_number) : std::nullopt;
    const std::array arrays{place(triangle_of(a, triangle, not_a_number, diagonal)), place(b)};
    dispatch(dtype, [&]<class T>() {
      trsm(queue, triangle, narrow<T>(alpha), arrays[0].view<T>(), arrays[1].view<T>(), options);
    });
    return arrays[1].read();
  }

  /// Substitution finds a solution of small integers exactly. Multiplying by a rounded 1/41 or 1/7 would not.
  Verdict solves_exactly(Triangle triangle, const TrsmOptions& options, Index order, Index others, Index count) {
    const bool left = options.side == Side::left;
    const Number diagonal = options.unit_diagonal ? 1 : type.complex ? Number(7, -14) : -41;
    const Dense a = triangle_of(integers(order, order, count), triangle, 0, diagonal);
    const Dense x = integers(left ? order : others, left ? others : order, count);
    const Dense b = left ? product_of(in_form(a, options.form), x) : product_of(x, in_form(a, options.form));
    return agree(divide(triangle, factor, a, b, options), scaled(x, factor))
           << " at order " << order << (left ? ", left" : ", right")
           << (triangle == Triangle::lower ? ", lower" : ", upper") << ", form " << static_cast<int>(options.form);
  }

  const Number factor = type.complex ? Number(2, -1) : -2;
};

TEST_P(MatrixRoutines, TheProductIsExactInEveryForm) {
  const std::vector<std::array<Index, 4>> shapes{{1, 1, 1, 1}, {5, 3, 7, 3}, {33, 34, 17, 1},
                                                 {4, 3, 0, 2}, {0, 3, 2, 1}, {2, 2, 2, 0}};
  for (const auto& [rows, cols, depth, count] : shapes) {
    const Dense a = integers(rows, depth, count);
    const Dense b = integers(depth, cols, count);
    const Dense c = integers(rows, cols, count);
    const Dense expected = scaled(product_of(a, b), factor) + scaled(c, std::conj(factor) + 1.0);
    for (const Form a_form : all_forms) {
      for (const Form b_form : all_forms) {
        const Dense got = multiply(factor, in_form(a, a_form), in_form(b, b_form), std::conj(factor) + 1.0, c,
                                   {.a = a_form, .b = b_form});
        EXPECT_TRUE(agree(got, expected)) << rows << "×" << cols << "×" << depth;
      }
    }
  }
}

// A CPU cuts the terms of a small result into parts.
TEST_P(MatrixRoutines, ADeepProductIsExact) {
  for (const auto& [rows, cols, depth] : std::vector<std::array<Index, 3>>{{3, 2, 7683}, {34, 3, 961}, {2, 34, 1999}}) {
    const Dense a = integers(rows, backend == Backend::cpu ? depth : 40, 1);
    const Dense b = integers(a.cols, cols, 1);
    const Dense c = integers(rows, cols, 1);
    for (const Form form : all_forms) {
      EXPECT_TRUE(agree(multiply(factor, in_form(a, form), b, -1, c, {.a = form}),
                        scaled(product_of(a, b), factor) + scaled(c, -1)));
    }
    EXPECT_TRUE(agree(multiply(1, a, b, 0, Dense(rows, cols, 1, not_a_number)), product_of(a, b)));
  }
}

TEST_P(MatrixRoutines, WhatIsMultipliedByZeroIsNotRead) {
  const Dense a = integers(6, 6, 2);
  const Dense bad(6, 6, 2, not_a_number);
  for (std::size_t repeat = 0; repeat < all_layouts.size(); ++repeat) {
    EXPECT_TRUE(agree(multiply(1, a, a, 0, bad), product_of(a, a)));
    EXPECT_TRUE(agree(multiply(0, bad, bad, factor, a), scaled(a, factor)));
    EXPECT_TRUE(agree(multiply(0, bad, bad, 0, bad), Dense(6, 6, 2)));
    EXPECT_TRUE(agree(divide(Triangle::upper, 0, bad, bad), Dense(6, 6, 2)));
  }
}

TEST_P(MatrixRoutines, TheSolveIsExactInEveryVariant) {
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    for (const Side side : {Side::left, Side::right}) {
      for (const Form form : all_forms) {
        for (const bool unit : {false, true}) {
          EXPECT_TRUE(
              solves_exactly(triangle, {.side = side, .form = form, .unit_diagonal = unit}, 37, effort(9, 2, 2), 2));
        }
      }
    }
  }
}

TEST_P(MatrixRoutines, TheSolveIsExactOnEachSideOfEveryBlock) {
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    for (const Index order : Sizes{0, 1, 2, 31, 32, 33, 64, 65, effort(300, 130, 97)}) {
      EXPECT_TRUE(solves_exactly(triangle, {}, order, effort(17, 3, 3), 1));
    }
    EXPECT_TRUE(solves_exactly(triangle, {}, 5, 0, 2));
    EXPECT_TRUE(solves_exactly(triangle, {}, 3, 1, effort(65537, 9, 9)));
  }
}

// Random triangles are ill-conditioned, and a solve through inverted blocks would leave a large residual.
TEST_P(MatrixRoutines, TheSolveIsBackwardStableEntryByEntry) {
  constexpr Index order = 48;
  const auto sizes = [](Dense a) {
    for (Number& x : a.entries) x = std::abs(x);
    return a;
  };
  const Dense a = triangle_of(gaussians(storages.front(), order, order), Triangle::upper, 0, {});
  const Dense b = rounded(product_of(a, gaussians(storages.front(), order, 3)), dtype);
  const Dense x = divide(Triangle::upper, 1, a, b);
  const Dense residual = product_of(a, x) + b * -1;
  const Dense bound = product_of(sizes(a), sizes(x)) * (std::sqrt(order) * type.epsilon);
  for (std::size_t at = 0; at < b.entries.size(); ++at)
    EXPECT_LE(std::abs(residual.entries[at]), bound.entries[at].real());
}

TEST_P(MatrixRoutines, DivisionNeitherOverflowsNorUnderflowsNeedlessly) {
  const Number pivot = type.complex ? Number(3, 3) : 3;
  const Number x = type.complex ? Number(0, -1) : -1;
  for (const double t : {type.tiny * type.epsilon, type.tiny, std::ldexp(1.0, std::ilogb(type.huge) - 1)}) {
    EXPECT_EQ(divide(Triangle::lower, 1, column_of({pivot * t}), column_of({pivot * x * t}))(0, 0), x) << t;
    EXPECT_EQ(divide(Triangle::lower, 1, column_of({pivot}), column_of({pivot * x * t}))(0, 0), x * t) << t;
  }
  EXPECT_FALSE(std::isfinite(divide(Triangle::lower, 1, column_of({0}), column_of({1}))(0, 0).real()));
}

TEST_P(MatrixRoutines, GiveTheSameBitsWhateverTheRunAndThreads) {
  const Index order = effort(200, 40, 40);
  const Dense a = triangle_of(gaussians(storages.front(), order, order), Triangle::lower, 0, order);
  const Dense b = gaussians(storages.front(), order, effort(300, 4, 4));
  const auto both_on = [&](int threads) {
    queue = backend == Backend::cpu ? Queue(Device::cpu(), {.threads = threads}) : open_queue(backend);
    engine.seed(1);  // for the same layouts
    return stack({multiply(factor, a, b, 1, b), divide(Triangle::lower, factor, a, b)});
  };
  const Dense first = both_on(1);
  for (const int threads : {2, 3}) EXPECT_TRUE(identical(both_on(threads), first));
}

VERLA_INSTANTIATE(MatrixRoutines, targets());

}  // namespace
}  // namespace verla::testing
