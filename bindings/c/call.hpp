// What the functions of the C API share: the fence for exceptions, and the reading of their arguments.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "routine/entry.hpp"
#include "routine/staged.hpp"
#include "verla/sparse.hpp"
#include "verla/verla.h"

struct verla_queue {
  verla::Queue queue;
  std::string device;
};

namespace verla::c {

/// A view that has been validated.
struct Operand : AnyView {
  const char* name;
};

/// One call. Each reader throws InvalidArgument in its name.
class VERLA_API Call {
 public:
  explicit Call(const char* routine) : routine_(routine) {}

  /// Runs `work`, and turns what it throws into a status and this thread's message.
  static verla_status run(const char* routine, const std::function<void(const Call&)>& work) noexcept;

  [[noreturn]] void reject(const std::string& expected, const std::string& got) const {
    detail::reject(routine_, expected, got);
  }

  template <class T>
  T& present(const char* name, T* pointer) const {
    if (pointer == nullptr) reject(name, "a null pointer");
    return *pointer;
  }

  template <class Enum>
  [[nodiscard]] Enum choice(const char* name, std::int32_t value, Enum last) const {
    expect_between(name, value, 0, static_cast<int>(last));
    return static_cast<Enum>(value);
  }

  /// All zero if there are none. Those of an older program end early, and those of a newer one must end in zeros.
  template <class Options>
  Options options(const Options* given) const {
    Options known{};
    if (given != nullptr) read_options(given, given->size, &known, sizeof known);
    return known;
  }

  void expect_between(const char* name, std::int32_t value, int first, int last) const;
  void expect_shape(const Operand& operand, Index rows, Index cols, Index count) const;

  [[nodiscard]] const Queue& queue(const verla_queue* handle) const { return present("a queue", handle).queue; }
  [[nodiscard]] Type type(std::int32_t code) const;
  [[nodiscard]] Operand operand(const char* name, const verla_view* view, std::optional<Type> expected = {}) const;
  [[nodiscard]] Operand vector(const char* name, const verla_view* view, std::optional<Type> expected = {}) const;

  /// Calls `visit.template operator()<T>()` for the type of the operand, which must be a Scalar.
  template <class Visitor>
  void with_scalar(const Operand& operand, Visitor visit) const {
    with_type(operand.type, [&]<class T>() {
      if constexpr (Scalar<T>) {
        visit.template operator()<T>();
      } else {
        reject("float32, float64, complex64 or complex128", std::string(to_string(operand.type)));
      }
    });
  }

  /// Throws unless the outputs can be written, and overlap neither each other nor the inputs.
  void expect_apart(std::initializer_list<Operand> inputs, std::initializer_list<Operand> outputs) const;

  /// A request in this call's name.
  template <class... Views>
  [[nodiscard]] detail::Request request(const detail::Routine& routine, const Views&... views) const {
    return {routine, routine_, AnyView(views)...};
  }

  /// Completes a request, writes what the options ask for of its reports, and throws a failure. Unless the
  /// routine works in place or only judges, it then has written no output, so the sound members stay `not_run`.
  template <class Options>
  void complete(const verla_queue* handle, detail::Request request, const Options& given) const {
    request.check = given.skip_check == 0;
    Index* indices = nullptr;
    if constexpr (requires { given.indices; }) indices = given.indices;
    double* rconds = nullptr;
    if constexpr (requires { given.rconds; }) rconds = given.rconds;
    complete_reporting(queue(handle), request, given.reports, indices, rconds);
  }

 private:
  static void complete_reporting(const Queue& queue, const detail::Request& request, verla_report* reports,
                                 Index* indices, double* rconds);
  void read_options(const void* given, std::size_t given_size, void* known, std::size_t known_size) const;

  const char* routine_;
};

/// What stands for an output that the caller does not want.
inline Operand no_columns(const Operand& a, Type type) {
  return {{column_major<std::byte>(nullptr, a.layout.rows, 0, a.layout.count), type}, ""};
}

/// Host memory for the outputs that a routine always writes, and that the caller has no place for.
class Spares {
 public:
  explicit Spares(const Operand& a) : a_(a) {}

  /// One for each matrix.
  Operand matrices(Type type, Index rows, Index cols);

  /// A vector for each matrix, of its real type.
  Operand reals(Index length) { return matrices(real_type(a_.type), length, 1); }
  Operand singular_values() { return reals(std::min(a_.layout.rows, a_.layout.cols)); }

  /// The caller's own, unless that is null.
  VectorView<Index> ranks(Index* given);

 private:
  Operand a_;
  std::vector<std::vector<std::byte>> memory_;
  std::vector<Index> ranks_;
};

using detail::Staged;

inline verla_report translated(const Report& report) {
  return {static_cast<std::int32_t>(report.status), report.residual, report.orthogonality};
}

}  // namespace verla::c
