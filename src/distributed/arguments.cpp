#include "distributed/arguments.hpp"

#include <string>

#include "distributed/distribution.hpp"
#include "eigh/driver.hpp"
#include "numerics/gaussian.hpp"
#include "runtime/arguments.hpp"
#include "runtime/layout.hpp"

namespace verla::detail::distributed {
namespace {

/// The longest message but a broadcast has 64 entries for each row, and MPI counts its bytes in an int.
constexpr Index largest_order = 2'000'000;

template <class... Numbers>
Index digest(Numbers... numbers) {
  std::uint64_t mixed = 0;
  ((mixed = scramble(mixed ^ static_cast<std::uint64_t>(numbers))), ...);
  return static_cast<Index>(mixed);
}

Index digest_of(const std::optional<Shard>& a) {
  if (!a) return 0;
  const mpi::Layout& at = a->layout;
  return digest(at.rows, at.cols, at.row_block, at.col_block, at.first_row, at.first_col, at.row_offset, at.col_offset);
}

Index digest_of(const Subset& subset) {
  if (const auto* const range = std::get_if<IndexRange>(&subset)) return digest(1, range->first, range->last);
  if (const auto* const interval = std::get_if<ValueInterval>(&subset))
    return digest(2, same_bits<Index>(interval->low), same_bits<Index>(interval->high));
  return 0;
}

Index digest_of_values(const AnyView& w) {
  Index mixed = 0;
  for (Index i = 0; i < w.layout.rows; ++i) {
    mixed = digest(mixed, same_bits<Index>(w.type == Type::float32 ? w.as<float>()(i, 0) : w.as<double>()(i, 0)));
  }
  return mixed;
}

void expect_view(const char* routine, const std::string& name, const AnyView& view, Type type) {
  if (view.type != type)
    reject(routine, name + " of " + std::string(to_string(type)), std::string(to_string(view.type)));
  detail::expect_valid(routine, name.c_str(), raw(view));
  if (!view.layout.empty() && reinterpret_cast<std::uintptr_t>(view.layout.data) % size_of(real_type(type)) != 0)
    reject(routine, name + " aligned for its type", "an address that is not");
}

void expect_shard(const Team& team, const char* routine, const std::string& name, const Shard& shard, Type type,
                  Index rows, Index cols) {
  expect_valid(team, routine, shard.layout);
  if (shard.layout.rows != rows || shard.layout.cols != cols) {
    reject(routine, name + " of " + describe_shape(rows, cols, 1),
           describe_shape(shard.layout.rows, shard.layout.cols, 1));
  }
  const std::string part = "the local part of " + name;
  expect_view(routine, part, shard.local, type);
  const MatrixView<std::byte> own = scattered<std::byte>(team, shard.layout).local;
  if (own.empty() && shard.local.layout.empty()) return;
  expect_shape(routine, part.c_str(), raw(shard.local), own.rows, own.cols, 1);
  const void* const data = shard.local.layout.data;
  if (!team.host_queue().state().reaches(data) && !team.queue().state().reaches(data))
    reject(routine, part + " in host memory or on " + team.queue().device().name(), "another device's memory");
}

void expect_apart(const char* routine, const char* name, const AnyView& output, const char* other,
                  const AnyView& view) {
  if (!output.layout.empty() && !view.layout.empty() && overlap(raw(output), raw(view)))
    reject(routine, name + std::string(" apart from ") + other, "memory that they share");
}

void expect_distinct(const char* routine, const char* name, const AnyView& output) {
  if (!output.layout.empty() && !has_distinct_elements(raw(output)))
    reject(routine, name + std::string(" with distinct entries"), "strides that repeat some");
}

void expect_eigenpairs(const Team& team, const char* routine, const Problem& problem) {
  const auto& [task, a, b, v, w, subset, options] = problem;
  const Index n = a.layout.rows;
  expect_view(routine, "w", w, real_type(a.local.type));
  expect_shape(routine, "w", raw(w), w.layout.rows, 1, 1);
  if (!w.layout.empty() && !team.host_queue().state().reaches(w.layout.data))
    reject(routine, "w in host memory", "a device's memory");
  if (b) expect_shard(team, routine, "b", *b, a.local.type, n, n);
  if (v) expect_shard(team, routine, "v", *v, a.local.type, n, task == Task::eigh ? v->layout.cols : w.layout.rows);
  if (task == Task::check_eigh) {
    if (w.layout.rows > n || (w.layout.rows == 0 && n > 0))
      reject(routine, "1 to " + std::to_string(n) + " eigenpairs", std::to_string(w.layout.rows));
    return;
  }

  if (const auto* const interval = std::get_if<ValueInterval>(&subset)) {
    expect_interval(routine, *interval, n, 1);
  } else {
    const IndexRange range = range_of(routine, subset, n);
    expect_room(range.last + 1 - range.first, w.layout.rows, v ? std::optional(v->layout.cols) : std::nullopt);
  }
  expect_distinct(routine, "w", w);
  expect_apart(routine, "w", w, "a", a.local);
  if (b) expect_apart(routine, "w", w, "b", b->local);
  if (!v) return;
  expect_distinct(routine, "v", v->local);
  expect_apart(routine, "w", w, "v", v->local);
  if (b) expect_apart(routine, "v", v->local, "a", a.local);
  if (b) expect_apart(routine, "v", v->local, "b", b->local);
}

}  // namespace

const char* name_of(Task task) {
  constexpr std::array names{"mpi::eigh", "mpi::cholesky", "mpi::check_eigh", "mpi::check_cholesky"};
  return names.at(static_cast<std::size_t>(task));
}

void expect_valid(const Team& team, const char* routine, const mpi::Layout& layout) {
  const auto expect = [&](const char* name, Index value, Index least, Index most) {
    if (value < least || value > most)
      reject(routine, name + (" from " + std::to_string(least) + " to " + std::to_string(most)), std::to_string(value));
  };
  expect("rows", layout.rows, 0, largest_order);
  expect("cols", layout.cols, 0, largest_order);
  expect("row_block", layout.row_block, 1, INT32_MAX);
  expect("col_block", layout.col_block, 1, INT32_MAX);
  expect("first_row", layout.first_row, 0, team.rows - 1);
  expect("first_col", layout.first_col, 0, team.cols - 1);
  expect("row_offset", layout.row_offset, 0, INT32_MAX);
  expect("col_offset", layout.col_offset, 0, INT32_MAX);
}

void expect_valid(const Team& team, const Problem& problem) {
  const char* const routine = name_of(problem.task);
  const Type type = problem.a.local.type;
  const Index n = problem.a.layout.rows;
  if (real_type(type) != Type::float32 && real_type(type) != Type::float64)
    reject(routine, "float32, float64, complex64 or complex128", std::string(to_string(type)));
  if (problem.options.triangle > Triangle::upper)
    reject(routine, "a Triangle", std::to_string(static_cast<int>(problem.options.triangle)));
  expect_not_recording(routine, team.queue());
  expect_shard(team, routine, "a", problem.a, type, n, n);
  if (problem.task == Task::eigh || problem.task == Task::check_eigh) return expect_eigenpairs(team, routine, problem);
  expect_shard(team, routine, "the factor", *problem.factor, type, n, n);
  if (problem.task == Task::cholesky) expect_distinct(routine, "the factor", problem.factor->local);
}

void expect_alike(Team& team, const Problem& problem) {
  const auto& [task, a, b, factor, w, subset, options] = problem;
  team.expect_same(
      "verla::mpi",
      {{"routine", static_cast<Index>(task)},
       {"type", static_cast<Index>(a.local.type)},
       {"layout of a", digest_of(a)},
       {"layout of b", digest_of(b)},
       {"layout of the vectors or the factor", digest_of(factor)},
       {"length of w", w.layout.rows},
       {"eigenvalues", task == Task::check_eigh ? digest_of_values(w) : 0},
       {"subset", digest_of(subset)},
       {"options", digest(options.triangle, options.upper, options.keep_other_triangle, options.check, options.seed)}});
}

void expect_room(Index found, Index values, std::optional<Index> vectors) {
  const auto expect = [&](const char* where, Index room) {
    if (room < found)
      reject(name_of(Task::eigh), "room for " + std::to_string(found) + where, "room for " + std::to_string(room));
  };
  expect(" eigenvalues in w", values);
  if (vectors) expect(" columns in v", *vectors);
}

}  // namespace verla::detail::distributed
