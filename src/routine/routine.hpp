// A routine is declared once: its operands, its options and its solver. Validation, staging, the size of scratch, NaN
// for failures, reports and recovery all follow from that. docs/adding_a_routine.md walks through one.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/scratch.hpp"
#include "runtime/stream.hpp"
#include "verla/any_view.hpp"

namespace verla::detail {

enum class Role : std::uint8_t {
  input,
  output,
  update,  ///< An output whose leading block starts as a copy of its `source`.
};

enum class Entries : std::uint8_t {
  scalars,    ///< Of the call's type.
  reals,      ///< Of its real part.
  indices,    ///< int64
  complexes,  ///< Of the complex type with its precision.
};

/// An operand. Each member of the batch has one.
struct Parameter {
  const char* name;
  Role role;
  /// A letter for each axis: two for a matrix, one for a vector and none for a number. Equal letters are equal sizes,
  /// and k is the lesser of m and n. The caller chooses the sizes that no input has.
  std::string_view shape;
  Entries entries = Entries::scalars;
  const char* source = nullptr;  ///< The input that this output may overwrite, by being the very same memory.
};

/// Enumerators, flags and indices are numbers too. NaN stands for none.
struct Option {
  const char* name;
  double fallback = 0;
};

enum class Kind : std::uint8_t {
  checked,  ///< Reports on its own results.
  judge,    ///< Reports on its inputs. A bad verdict is no error, and gets no second attempt.
  plain,    ///< As in BLAS: it reports, and fills failures with NaN, only if it is given room for reports.
};

class Request;

/// How a solver is to run.
struct Context {
  Stream* stream;  ///< Null to measure the scratch. The request's views then have only their sizes.
  const Tuning& tuning;
  Report* reports;  ///< They start as `not_run`. Null for a plain routine that is not to report.
};

/// It is constant data, which is there before any static constructor and after any exit handler.
struct Routine {
  /// Carves its scratch, and given a stream, queues the work. There is at least one member.
  using Solver = void (*)(Scratch&, const Context&, const Request&);

  const char* name;
  Kind kind;
  std::span<const Parameter> parameters;  ///< The inputs come first. Its type is that of the first.
  std::span<const Option> options;
  std::array<Solver, 4> solvers;  ///< For float32, float64, complex64 and complex128.
  /// Rejects the sizes and options that the shapes' letters allow but the routine does not.
  void (*validate)(const Request&) = nullptr;
};

/// The `solvers` of a routine that is solved by Driver<T>::solve.
template <template <class> class Driver>
inline constexpr std::array<Routine::Solver, 4> solvers_of{
    Driver<float>::solve, Driver<double>::solve, Driver<Complex<float>>::solve, Driver<Complex<double>>::solve};

}  // namespace verla::detail
