// An implementation under audit. It is opened only in child processes.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "verify/specimens/dense.hpp"
#include "verla/array.hpp"
#include "verla/eigen.hpp"

namespace verla::cli::audit {

using specimens::Dense;

enum class Task : std::uint8_t { eigh, qr, rotation, of_family };

struct Family;

/// Eigenvalues and vectors; Q and R; or x and y.
struct Answer {
  Dense first;
  Dense second;
  std::vector<bool> refused{};  ///< For each member, if the library tells them apart.
};

struct Routine {
  std::string name;
  Task task;
  specimens::Dtype dtype;
  bool batched = false;
  Index largest_order = INT64_MAX;
  std::string missing;  ///< A symbol that it needs, and that the library lacks.

  /// Takes matrices that are not wide; a rotation takes x, y, c and s from one. Gives nothing if the library reports a
  /// failure.
  std::function<std::optional<Answer>(const Dense&, Triangle)> solve;

  const Family* family = nullptr;  ///< For Task::of_family.
};

struct Library {
  std::string description;
  std::vector<Routine> routines;

  /// Calls into the library to learn what else is worth saying of it.
  std::function<std::string()> remark = [] { return ""; };
};

// These throw Refusal if the library does not load.
Library open_lapack(const std::string& path);
Library open_cusolver(Device device);
Library open_verla(Device device);

/// A shared library, which stays loaded.
class Symbols {
 public:
  /// Opens the first of the files that loads.
  explicit Symbols(std::initializer_list<std::string> files);

  /// Null if there is none.
  [[nodiscard]] void* find(const std::string& name) const;

 private:
  void* handle_ = nullptr;
};

/// Calls a function by the types of the arguments given.
template <class Result = void, class... Arguments>
Result invoke(void* function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

/// LAPACK's letter for the type, in lower case.
inline char letter_of(specimens::Dtype dtype) { return std::string_view("sdcz").at(static_cast<std::size_t>(dtype)); }

/// Matrices in a type of their own, packed by columns.
struct Stored {
  specimens::Dtype dtype;
  Index rows;
  Index cols;
  Index count;
  std::vector<std::byte> bytes;

  Stored(specimens::Dtype type, const Dense& a);
  [[nodiscard]] Dense widened() const;
  void* data() { return bytes.data(); }
};

/// The length that Fortran passes for each CHARACTER, after all other arguments.
constexpr std::size_t one_character = 1;

/// An integer that the library writes. A library of 32-bit integers leaves the upper half alone.
struct Written {
  Index bits = -1;

  [[nodiscard]] std::int32_t value() const { return static_cast<std::int32_t>(bits); }
  [[nodiscard]] bool is_wide() const { return bits >= 0; }  ///< Unless it is negative.
};

constexpr Index query = -1;

/// A workspace, which is asked for its length until grow() has been called.
struct Workspace {
  Stored array;
  Index length = query;

  explicit Workspace(specimens::Dtype dtype) : array(dtype, Dense(1, 1)) {}

  /// The margin is for lengths that single precision has rounded down.
  void grow() {
    const double wanted = array.widened()(0, 0).real();
    length = (wanted > 0 && wanted < 1e9 ? static_cast<Index>(wanted * 1.001) : 0) + 1;
    array = Stored(array.dtype, Dense(length, 1));
  }
};

template <class T>
Dense fetched(const Matrix<T>& a) {
  Dense wide(a.rows, a.cols, a.count);
  std::ranges::copy(a.to_host(), wide.entries.begin());
  return wide;
}

/// The upper triangle of each member.
Dense upper_parts(Dense a);

}  // namespace verla::cli::audit
