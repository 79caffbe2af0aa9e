// The sparse routines on small whole numbers, against the same operations on the dense matrix.
#include <cmath>
#include <optional>

#include "verify/doctor/examiner.hpp"
#include "verify/specimens/householder.hpp"

namespace verla::diagnosing {
namespace {

using sparse::Format;
using sparse::Map;
using sparse::Operation;
using sparse::Reduction;

/// Each side of a warp, and one line that crosses tiles.
constexpr std::array<Index, 7> line_lengths{0, 1, 31, 32, 33, 100, 2200};

constexpr std::array<std::pair<Operation, Map>, 15> reductions{{{Operation::sum, Map::none},
                                                                {Operation::prod, Map::none},
                                                                {Operation::min, Map::none},
                                                                {Operation::max, Map::none},
                                                                {Operation::mean, Map::none},
                                                                {Operation::norm1, Map::none},
                                                                {Operation::norm2, Map::none},
                                                                {Operation::norminf, Map::none},
                                                                {Operation::count_nonzero, Map::none},
                                                                {Operation::max, Map::abs},
                                                                {Operation::sum, Map::abs2},
                                                                {Operation::min, Map::real},
                                                                {Operation::sum, Map::imag},
                                                                {Operation::sum, Map::conj},
                                                                {Operation::sum, Map::exp}}};

/// The last row is full, and of units, so that its product is exact and is not zero.
Dense known_rows(Type type) {
  Dense a = small_integers(type, std::ssize(line_lengths), line_lengths.back());
  for (Index i = 0; i < a.rows; ++i) {
    for (Index j = 0; j < a.cols; ++j) {
      Number& x = a(i, j);
      if (i + 1 == a.rows) {
        x = x.imag() > 1 ? Number(0, 1) : x.real() < 0 ? -1 : 1;
      } else if (j % 7 != i || j / 7 >= line_lengths.at(i)) {
        x = 0;
      } else if (x == 0.0) {
        x = 4;
      }
    }
  }
  return a;
}

Number mapped(Map map, Number x) {
  const std::array<Number, 6> all{x, std::abs(x), std::norm(x), x.real(), x.imag(), std::conj(x)};
  return map == Map::exp ? std::exp(x) : all.at(static_cast<std::size_t>(map));
}

Number folded(Operation operation, const std::vector<Number>& line) {
  Number total = operation == Operation::prod                                 ? 1
                 : operation == Operation::min || operation == Operation::max ? line[0]
                                                                              : 0;
  for (const Number x : line) {
    // clang-format off
    switch (operation) {
      case Operation::sum:
      case Operation::mean:          total += x; break;
      case Operation::prod:          total *= x; break;
      case Operation::min:           total = std::min(total.real(), x.real()); break;
      case Operation::max:           total = std::max(total.real(), x.real()); break;
      case Operation::norm1:         total += std::abs(x); break;
      case Operation::norm2:         total += std::norm(x); break;
      case Operation::norminf:       total = std::max(total.real(), std::abs(x)); break;
      case Operation::count_nonzero: total += x != 0.0 ? 1 : 0; break;
    }
    // clang-format on
  }
  if (operation == Operation::mean) return total / static_cast<double>(line.size());
  return operation == Operation::norm2 ? std::sqrt(total) : total;
}

Expected known_reduction(const Dense& a, const Reduction& reduction, Type result) {
  const auto [operation, axis, map] = reduction;
  std::vector<std::vector<Number>> lines(!axis ? 1 : axis == 0 ? a.cols : a.rows);
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = 0; i < a.rows; ++i) lines[!axis ? 0 : axis == 0 ? j : i].push_back(mapped(map, a(i, j)));
  }
  const Dense values =
      specimens::tabulate(std::ssize(lines), 1, [&](Index k, Index) { return folded(reduction.operation, lines[k]); });
  const bool exact = operation <= Operation::max && map != Map::abs && map != Map::exp;
  // Beside the one rounding of the result, this allows for the plain sums above.
  return {"result", stored_as(result, values), exact ? 0 : 2 * epsilon_of(result) + 1e-12};
}

class SparseCases {
 public:
  SparseCases(Examiner& examiner, Type type, Format format)
      : examiner_(examiner),
        type_(type),
        storage_{format, format == Format::csr ? Type::int32 : Type::int64, format == Format::csr ? 0 : 1},
        a_(format == Format::csr ? known_rows(type) : conjugate_transpose(known_rows(type))),
        name_(format == Format::csr ? "CSR" : "CSC") {}

  void examine_reductions() {
    for (const auto& [operation, map] : reductions) {
      const bool orders = operation == Operation::min || operation == Operation::max;
      if (orders && holds_complex(type_) && map == Map::none) continue;
      for (const std::optional<int> axis : {std::optional(1), std::optional(0), std::optional<int>()}) {
        const Reduction reduction{operation, axis, map};
        const std::string routine = "sparse " + std::string(to_string(operation));
        if (!examiner_.wants({routine})) continue;
        const Type result = result_type(type_, reduction);
        const Expected expected = known_reduction(a_, reduction, result);
        const std::string description =
            name_ + ", axis " + (axis ? std::to_string(*axis) : "none") + ", map " + std::string(to_string(map));
        examiner_.examine({routine, type_, description}, [&](Trial& trial) {
          const sparse::Matrix& a = matrix(trial);
          const sparse::DenseOutput output = trial.output(result, expected);
          return reduce(trial.queue, a, reduction, output, options(trial, reduce_scratch_size(a, reduction)));
        });
      }
    }
  }

  void examine_products() {
    const Type wide = wide_type(type_);
    for (const auto op : {sparse::Transposition::none, sparse::Transposition::conjugate_transpose}) {
      const Dense left = op == sparse::Transposition::none ? a_ : conjugate_transpose(a_);
      for (const Index columns : {1, 3}) {
        const Dense right = small_integers(type_, left.cols, columns, 1, 5);
        const Expected expected{"y", times(left, right)};
        const std::string description = name_ + (op == sparse::Transposition::none ? "" : ", adjoint");
        examiner_.examine({"sparse multiply", type_, description}, [&](Trial& trial) {
          const sparse::Matrix& a = matrix(trial);
          const sparse::DenseOutput x = trial.input(type_, right);
          const sparse::DenseOutput y = trial.output(wide, expected);
          return multiply(trial.queue, a, op, {x.layout, type_}, y,
                          options(trial, multiply_scratch_size(a, op, columns)));
        });
      }
    }
  }

  /// From a dense matrix, through each other format, and back.
  void examine_conversions() {
    examiner_.examine({"sparse convert", type_, name_}, [&](Trial& trial) {
      const Format other = storage_.format == Format::csr ? Format::csc : Format::csr;
      const sparse::Matrix a = convert(trial.queue, convert(trial.queue, made(trial), {other}), {Format::coo});
      const sparse::DenseOutput dense = trial.output(type_, {"dense", a_});
      return to_dense(trial.queue, a, dense, options(trial, to_dense_scratch_size(a)));
    });
  }

 private:
  sparse::Matrix made(Trial& trial) const {
    const sparse::DenseOutput dense = trial.input(type_, a_);
    trial.await_arrays();
    return sparse::from_dense(trial.queue, {dense.layout, type_}, storage_);
  }

  const sparse::Matrix& matrix(Trial& trial) {
    if (!kept_) kept_ = made(trial);
    return *kept_;
  }

  static sparse::CallOptions options(Trial& trial, Index bytes) {
    const std::span<std::byte> scratch = trial.scratch(bytes);
    return {trial.sent, scratch};
  }

  Examiner& examiner_;
  Type type_;
  sparse::Storage storage_;
  Dense a_;
  std::string name_;
  std::optional<sparse::Matrix> kept_;
};

}  // namespace

void examine_sparse(Examiner& examiner) {
  for_each_type([&]<class T>() {
    for (const Format format : {Format::csr, Format::csc}) {
      SparseCases cases(examiner, type_of<T>, format);
      cases.examine_reductions();
      cases.examine_products();
      cases.examine_conversions();
    }
  });
}

}  // namespace verla::diagnosing
