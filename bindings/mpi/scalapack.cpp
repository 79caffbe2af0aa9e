// The ScaLAPACK drop-in: p?syevd, p?heevd and p?potrf, with 32-bit integers. The grid comes from the program's own
// BLACS, and is kept with that context's communicator.
#include <array>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "verla/mpi.hpp"

extern "C" {
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void Cblacs_get(int context, int what, int* value);
MPI_Comm Cblacs2sys_handle(int handle);
void pxerbla_(const int* context, const char* routine, const int* argument, std::size_t length);
}

namespace verla::scalapack {
namespace {

using detail::distributed::Problem;
using detail::distributed::Shard;
using detail::distributed::Task;

struct Descriptor {
  int type, context, rows, cols, row_block, col_block, first_row, first_col, leading;
};

/// A matrix as four arguments give it, of which the descriptor is number `place`.
struct Submatrix {
  void* data;
  int row;  ///< From 1.
  int col;
  const int* descriptor;
  int place;

  [[nodiscard]] Descriptor whole() const {
    Descriptor read{};
    std::memcpy(&read, descriptor, sizeof read);
    return read;
  }

  /// ScaLAPACK's code for an entry of the descriptor, which counts from 1.
  [[nodiscard]] int entry(int number) const { return 100 * place + number; }
};

struct Context {
  int handle;
  int rows = -1;
  int cols = -1;
  int row = -1;
  int col = -1;

  explicit Context(int given) : handle(given) { Cblacs_gridinfo(handle, &rows, &cols, &row, &col); }

  /// Its ranks go along the rows, however the grid was made.
  [[nodiscard]] MPI_Comm communicator() const {
    constexpr int system_context_of_grid = 10;
    int system = 0;
    Cblacs_get(handle, system_context_of_grid, &system);
    return Cblacs2sys_handle(system);
  }
};

const mpi::Grid& grid_of(const Context& context) {
  static const int key = [] {
    const auto destroy = [](MPI_Comm, int, void* grid, void*) {
      delete static_cast<mpi::Grid*>(grid);
      return int{MPI_SUCCESS};
    };
    int made = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, destroy, &made, nullptr);
    return made;
  }();
  MPI_Comm communicator = context.communicator();
  void* kept = nullptr;
  int found = 0;
  MPI_Comm_get_attr(communicator, key, static_cast<void*>(&kept), &found);
  if (found != 0) return *static_cast<mpi::Grid*>(kept);
  auto* const grid = new mpi::Grid(communicator, context.rows, context.cols, [&] {
    int rank = 0;
    MPI_Comm_rank(communicator, &rank);
    if (rank != context.row * context.cols + context.col)
      throw Unsupported("this BLACS numbers its ranks in an unknown way");
    const char* const device = std::getenv("VERLA_SCALAPACK_DEVICE");
    return mpi::GridOptions{device != nullptr ? device : "cpu"};
  });
  MPI_Comm_set_attr(communicator, key, grid);
  return *grid;
}

/// Finds the first bad argument of a call, on any rank.
class Call {
 public:
  Call(const char* routine, const Submatrix& a, int n, int* info)
      : routine_(routine), context_(a.whole().context), n_(n), info_(info), outside_(a.entry(2)) {}

  void expect(bool holds, int argument) {
    const int code = argument < 100 ? 100 * argument : argument;
    if (!holds && code < first_bad_) first_bad_ = code;
  }

  void expect(const Submatrix& a) {
    const Descriptor whole = a.whole();
    const std::array valid{whole.type == 1,
                           whole.context == context_.handle,
                           whole.rows >= 0,
                           whole.cols >= 0,
                           whole.row_block > 0,
                           whole.col_block > 0,
                           0 <= whole.first_row && whole.first_row < context_.rows,
                           0 <= whole.first_col && whole.first_col < context_.cols,
                           whole.leading > 0};
    for (int k = 0; k < std::ssize(valid); ++k) expect(valid[k], a.entry(k + 1));
    expect(a.row >= 1 && (n_ <= 0 || Index{a.row} + n_ - 1 <= whole.rows), a.place - 2);
    expect(a.col >= 1 && (n_ <= 0 || Index{a.col} + n_ - 1 <= whole.cols), a.place - 1);
  }

  /// Sets `info`, and says whether to go on.
  bool is_valid() {
    if (context_.rows < 0) {
      first_bad_ = outside_;
    } else {
      MPI_Allreduce(MPI_IN_PLACE, &first_bad_, 1, MPI_INT, MPI_MIN, context_.communicator());
    }
    *info_ = 0;
    if (first_bad_ == INT32_MAX) return true;
    const int argument = first_bad_ % 100 == 0 ? first_bad_ / 100 : first_bad_;
    *info_ = -argument;
    pxerbla_(&context_.handle, routine_, &argument, std::strlen(routine_));
    return false;
  }

  /// Any failure is `info` = 1 and a line on standard error, but for a pivot that is not positive.
  template <class Read>
  void complete(Task task, const Read& read) const {
    const bool speaks = context_.row == 0 && context_.col == 0;
    try {
      const mpi::Grid& grid = grid_of(context_);
      const mpi::Outcome outcome = detail::distributed::complete(grid, [&] { return read(grid); });
      if (speaks && std::getenv("VERLA_SCALAPACK_VERBOSE") != nullptr) {
        std::fprintf(stderr, "verla: %s n=%d on %d×%d: %s\n", routine_, n_, context_.rows, context_.cols,
                     std::string(to_string(outcome.report.status)).c_str());
      }
      *info_ = outcome.report.index + 1;
      if (outcome.report.status != Status::not_positive_definite) demand(task, outcome);
    } catch (const std::exception& error) {
      *info_ = 1;
      if (speaks) std::fprintf(stderr, "verla: %s: %s\n", routine_, error.what());
    }
  }

 private:
  const char* routine_;
  Context context_;
  int n_;
  int* info_;
  int outside_;  // the code for a rank that is not in the grid
  int first_bad_ = INT32_MAX;
};

template <class T>
Shard shard_of(const mpi::Grid& grid, const Submatrix& a, int n) {
  const Descriptor whole = a.whole();
  const mpi::Layout before{a.row - 1, a.col - 1, whole.row_block, whole.col_block, whole.first_row, whole.first_col};
  const mpi::Layout own{n, n, whole.row_block, whole.col_block, whole.first_row, whole.first_col, a.row - 1, a.col - 1};
  const Index top = grid.local_rows(before);
  const MatrixView<T> local{static_cast<T*>(a.data) + top + grid.local_cols(before) * whole.leading,
                            grid.local_rows(own), grid.local_cols(own), 1, whole.leading};
  if (!local.empty() && top + local.rows > whole.leading)
    throw InvalidArgument("expected a leading dimension that holds the local rows, got " +
                          std::to_string(whole.leading));
  return {own, local};
}

bool is(const char* letter, char expected) { return std::toupper(static_cast<unsigned char>(*letter)) == expected; }
Triangle triangle_of(const char* uplo) { return is(uplo, 'U') ? Triangle::upper : Triangle::lower; }

/// The caller's workspace is not used, so any size will do.
template <class T>
void diagonalize(const char* routine, const char* jobz, const char* uplo, int n, const Submatrix& a, Real<T>* w,
                 const Submatrix& z, bool is_query, int* info) {
  Call call(routine, a, n, info);
  call.expect(is(jobz, 'V') || is(jobz, 'N'), 1);
  call.expect(is(uplo, 'U') || is(uplo, 'L'), 2);
  call.expect(n >= 0, 3);
  call.expect(a);
  if (is(jobz, 'V')) call.expect(z);
  if (!call.is_valid() || is_query || n == 0) return;
  call.complete(Task::eigh, [&](const mpi::Grid& grid) {
    Problem problem{
        .task = Task::eigh, .a = shard_of<T>(grid, a, n), .w = contiguous(w, n), .options = {triangle_of(uplo)}};
    if (is(jobz, 'V')) problem.factor = shard_of<T>(grid, z, n);
    return problem;
  });
}

template <class T>
void factor(const char* routine, const char* uplo, int n, const Submatrix& a, int* info) {
  Call call(routine, a, n, info);
  call.expect(is(uplo, 'U') || is(uplo, 'L'), 1);
  call.expect(n >= 0, 2);
  call.expect(a);
  if (!call.is_valid() || n == 0) return;
  call.complete(Task::cholesky, [&](const mpi::Grid& grid) {
    const Shard own = shard_of<T>(grid, a, n);
    return Problem{
        .task = Task::cholesky, .a = own, .factor = own, .options = {triangle_of(uplo), is(uplo, 'U'), true}};
  });
}

}  // namespace
}  // namespace verla::scalapack

using namespace verla;
using namespace verla::scalapack;

// A query of any workspace asks for the sizes of all, and each is one entry.
#define VERLA_ROUTINES(R, real, complex_, REAL, COMPLEX)                                                               \
  extern "C" VERLA_API void p##real##syevd_(const char* jobz, const char* uplo, const int* n, R* a, const int* ia,     \
                                            const int* ja, const int* desca, R* w, R* z, const int* iz, const int* jz, \
                                            const int* descz, R* work, const int* lwork, int* iwork,                   \
                                            const int* liwork, int* info) {                                            \
    const bool is_query = *lwork == -1 || *liwork == -1;                                                               \
    if (is_query) *work = *iwork = 1;                                                                                  \
    diagonalize<R>("P" REAL "SYEVD", jobz, uplo, *n, {a, *ia, *ja, desca, 7}, w, {z, *iz, *jz, descz, 12}, is_query,   \
                   info);                                                                                              \
  }                                                                                                                    \
  extern "C" VERLA_API void p##complex_##heevd_(                                                                       \
      const char* jobz, const char* uplo, const int* n, R* a, const int* ia, const int* ja, const int* desca, R* w,    \
      R* z, const int* iz, const int* jz, const int* descz, std::complex<R>* work, const int* lwork, R* rwork,         \
      const int* lrwork, int* iwork, const int* liwork, int* info) {                                                   \
    const bool is_query = *lwork == -1 || *lrwork == -1 || *liwork == -1;                                              \
    if (is_query) *work = *rwork = *iwork = 1;                                                                         \
    diagonalize<std::complex<R>>("P" COMPLEX "HEEVD", jobz, uplo, *n, {a, *ia, *ja, desca, 7}, w,                      \
                                 {z, *iz, *jz, descz, 12}, is_query, info);                                            \
  }                                                                                                                    \
  extern "C" VERLA_API void p##real##potrf_(const char* uplo, const int* n, R* a, const int* ia, const int* ja,        \
                                            const int* desca, int* info) {                                             \
    factor<R>("P" REAL "POTRF", uplo, *n, {a, *ia, *ja, desca, 6}, info);                                              \
  }                                                                                                                    \
  extern "C" VERLA_API void p##complex_##potrf_(const char* uplo, const int* n, R* a, const int* ia, const int* ja,    \
                                                const int* desca, int* info) {                                         \
    factor<std::complex<R>>("P" COMPLEX "POTRF", uplo, *n, {a, *ia, *ja, desca, 6}, info);                             \
  }

VERLA_ROUTINES(float, s, c, "S", "C")
VERLA_ROUTINES(double, d, z, "D", "Z")
