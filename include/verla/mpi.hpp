// One Hermitian matrix over the ranks of an MPI communicator, in ScaLAPACK's block-cyclic layout. It is in
// libverla-mpi, and docs/mpi.md describes it.
//
// Every function that takes a Grid is collective, and waits. All ranks get the same report, or all throw the same
// error. Eigenvalues are in host memory, whole on every rank.
#pragma once

#include <mpi.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "verla/any_view.hpp"
#include "verla/eigen.hpp"
#include "verla/error.hpp"

namespace verla::detail::distributed {
class Team;
}  // namespace verla::detail::distributed

namespace verla::mpi {

struct GridOptions {
  std::string device = "cpu";    ///< As for Device::parse. Without a number, the ranks of a node take its GPUs in turn.
  int threads = 0;               ///< Of this rank. By default one, or OMP_NUM_THREADS if that is set.
  bool column_major = false;     ///< Ranks go down the columns of the grid, rather than along its rows.
  Index memory_limit = 0;        ///< If not zero, a call that needs more bytes on the host or the GPU is OutOfMemory.
  std::optional<Queue> queue{};  ///< In place of `device`.
};

/// Blocks are dealt in turn to the rows and to the columns of a grid.
struct Layout {
  Index rows = 0;
  Index cols = 0;
  Index row_block = 64;
  Index col_block = 64;
  int first_row = 0;  ///< The row of the grid that has the first block.
  int first_col = 0;
  Index row_offset = 0;  ///< The matrix is what follows so many rows of a larger one that is dealt in this way.
  Index col_offset = 0;
};

/// What one call cost this rank.
struct Cost {
  Index bytes = 0;          ///< Received from other ranks.
  Index messages = 0;       ///< Calls of MPI, where a collective counts as one.
  Index host_memory = 0;    ///< The most bytes held at once, beside the caller's arrays.
  Index device_memory = 0;  ///< The same on a GPU.
};

/// The ranks of a communicator as rows × cols, each with its device. It serves one call at a time.
class VERLA_API Grid {
 public:
  /// Collective, as is destroying the last copy.
  Grid(MPI_Comm communicator, int rows, int cols, const GridOptions& options = {});

  /// For front ends: `read` may throw on some ranks alone.
  Grid(MPI_Comm communicator, int rows, int cols, const std::function<GridOptions()>& read);

  /// This rank's place.
  [[nodiscard]] int row() const;
  [[nodiscard]] int col() const;

  /// The shape of this rank's part of a matrix.
  [[nodiscard]] Index local_rows(const Layout& layout) const;
  [[nodiscard]] Index local_cols(const Layout& layout) const;

  /// Where a row or a column of that part lies in the whole.
  [[nodiscard]] Index global_row(const Layout& layout, Index local) const;
  [[nodiscard]] Index global_col(const Layout& layout, Index local) const;

  [[nodiscard]] const Queue& queue() const;
  [[nodiscard]] Cost last_cost() const;
  [[nodiscard]] detail::distributed::Team& team() const { return *team_; }

 private:
  std::shared_ptr<detail::distributed::Team> team_;
};

/// A matrix, and this rank's part of it: with any strides, in host memory or on the rank's GPU.
template <class T>
struct BlockCyclic {
  Layout layout;
  MatrixView<T> local;

  template <std::same_as<const T> Const>
  operator BlockCyclic<Const>() const {
    return {layout, local};
  }
};

template <class T>
using Input = std::type_identity_t<BlockCyclic<const T>>;

struct CholeskyOptions {
  Triangle triangle = Triangle::both;  ///< What is read of A.
  bool upper = false;                  ///< The factor is U.
  bool keep_other_triangle = false;    ///< Of the factor, rather than set it to zero.
  bool check = true;
  std::uint64_t seed = default_seed;
};

struct Outcome {
  Report report;
  Index found = 0;  ///< So many entries of w and columns of v were written.
};

}  // namespace verla::mpi

namespace verla::detail::distributed {

enum class Task : std::uint8_t { eigh, cholesky, check_eigh, check_cholesky };

/// A BlockCyclic of any type.
struct Shard {
  mpi::Layout layout;
  AnyView local;
};

template <class T>
Shard shard(const mpi::BlockCyclic<T>& a) {
  return {a.layout, {raw(a.local).layout, type_of<T>}};
}

/// A call with run-time types, as every front end makes it.
struct Problem {
  Task task;
  Shard a;
  std::optional<Shard> b{};
  std::optional<Shard> factor{};  ///< The eigenvectors, or Cholesky's.
  AnyView w{};
  Subset subset{};
  mpi::CholeskyOptions options{};
};

/// `read` may throw on some ranks alone. A matrix that fails is reported, not thrown.
VERLA_API mpi::Outcome complete(const mpi::Grid& grid, const std::function<Problem()>& read);

/// Throws NumericalError unless it succeeded.
VERLA_API mpi::Outcome demand(Task task, const mpi::Outcome& outcome);

template <class R>
mpi::Outcome diagonalize(const mpi::Grid& grid, const Shard& a, const std::optional<Shard>& b, VectorView<R> w,
                         const std::optional<Shard>& v, const EighOptions& options) {
  const mpi::CholeskyOptions shared{.triangle = options.triangle, .check = options.check, .seed = options.seed};
  const Problem problem{Task::eigh, a, b, v, w, options.subset, shared};
  return demand(Task::eigh, complete(grid, [&] { return problem; }));
}

template <class R>
Report examine(const mpi::Grid& grid, const Shard& a, const std::optional<Shard>& b, VectorView<const R> w,
               const Shard& v, const CheckEighOptions& options) {
  const AnyView values{raw(as_columns(w)).layout, type_of<R>};
  const Problem problem{Task::check_eigh, a, b, v, values, {}, {.triangle = options.triangle, .seed = options.seed}};
  return complete(grid, [&] { return problem; }).report;
}

}  // namespace verla::detail::distributed

namespace verla::mpi {

// These throw NumericalError if there is no trustworthy answer, and then the outputs hold NaN. `w` and `v` have room
// for the subset, or more.

/// A = V·diag(w)·Vᴴ. `v` may lie over `a`.
template <Scalar T>
Outcome eigh(const Grid& grid, Input<T> a, VectorView<Real<T>> w, BlockCyclic<T> v, const EighOptions& options = {}) {
  using namespace detail::distributed;
  return diagonalize(grid, shard(a), {}, w, shard(v), options);
}

template <ReadableScalar T>
Outcome eigvalsh(const Grid& grid, BlockCyclic<T> a, VectorView<Real<T>> w, const EighOptions& options = {}) {
  using namespace detail::distributed;
  return diagonalize(grid, shard(a), {}, w, {}, options);
}

/// A·V = B·V·diag(w) and Vᴴ·B·V = I, for a positive definite B.
template <Scalar T>
Outcome eigh(const Grid& grid, Input<T> a, Input<T> b, VectorView<Real<T>> w, BlockCyclic<T> v,
             const EighOptions& options = {}) {
  using namespace detail::distributed;
  return diagonalize(grid, shard(a), shard(b), w, shard(v), options);
}

template <ReadableScalar T>
Outcome eigvalsh(const Grid& grid, BlockCyclic<T> a, Input<T> b, VectorView<Real<T>> w,
                 const EighOptions& options = {}) {
  using namespace detail::distributed;
  return diagonalize(grid, shard(a), shard(b), w, {}, options);
}

/// A = L·Lᴴ = Uᴴ·U. `factor` may lie over `a`.
template <Scalar T>
Report cholesky(const Grid& grid, Input<T> a, BlockCyclic<T> factor, const CholeskyOptions& options = {}) {
  using namespace detail::distributed;
  const Problem problem{.task = Task::cholesky, .a = shard(a), .factor = shard(factor), .options = options};
  return demand(Task::cholesky, complete(grid, [&] { return problem; })).report;
}

// The checks alone, for factors from anywhere. A wrong answer is reported as `check_failed`, not thrown.

/// For any number of eigenpairs, in any order.
template <ReadableScalar T>
Report check_eigh(const Grid& grid, BlockCyclic<T> a, VectorInput<Real<T>> w, Input<T> v,
                  const CheckEighOptions& options = {}) {
  using namespace detail::distributed;
  return examine(grid, shard(a), {}, w, shard(v), options);
}

/// For any number of eigenpairs, in ascending order.
template <ReadableScalar T>
Report check_eigh(const Grid& grid, BlockCyclic<T> a, Input<T> b, VectorInput<Real<T>> w, Input<T> v,
                  const CheckEighOptions& options = {}) {
  using namespace detail::distributed;
  return examine(grid, shard(a), shard(b), w, shard(v), options);
}

/// It reads only the factor's own triangle.
template <ReadableScalar T>
Report check_cholesky(const Grid& grid, BlockCyclic<T> a, Input<T> factor, const CholeskyOptions& options = {}) {
  using namespace detail::distributed;
  const Problem problem{.task = Task::check_cholesky, .a = shard(a), .factor = shard(factor), .options = options};
  return complete(grid, [&] { return problem; }).report;
}

}  // namespace verla::mpi
