// The C API of libverla-mpi. Arguments are read inside the collective call, so that a bad one reaches all ranks.
#include "../c/call.hpp"
#include "verla/mpi.hpp"
#include "verla/verla_mpi.h"

struct verla_mpi_grid {
  verla::mpi::Grid grid;
};

namespace verla::c {
namespace {

using detail::distributed::Problem;
using detail::distributed::Shard;
using detail::distributed::Task;

mpi::Layout read_layout(const verla_mpi_layout& at) {
  return {at.rows, at.cols, at.row_block, at.col_block, at.first_row, at.first_col};
}

Shard read_shard(const Call& call, const char* name, const verla_mpi_matrix* matrix) {
  return {read_layout(call.present(name, matrix).layout), call.operand(name, &matrix->local)};
}

struct Given {
  const verla_mpi_matrix* a;
  const verla_mpi_matrix* factor;
  const verla_mpi_matrix* b = nullptr;
  const verla_view* w = nullptr;
};

Problem read_problem(const Call& call, Task task, const Given& given, const verla_mpi_options& options) {
  const bool spectral = task == Task::eigh || task == Task::check_eigh;
  Problem problem{task, read_shard(call, "a", given.a)};
  problem.options.triangle = call.choice("a verla_triangle", options.triangle, Triangle::upper);
  problem.options.check = options.skip_check == 0;
  if (given.factor != nullptr || task != Task::eigh)
    problem.factor = read_shard(call, spectral ? "v" : "factor", given.factor);
  if (!spectral) {
    problem.options.upper = options.upper != 0;
    problem.options.keep_other_triangle = options.keep_other_triangle != 0;
    return problem;
  }
  if (given.b != nullptr) problem.b = read_shard(call, "b", given.b);
  problem.w = call.vector("w", given.w);
  const verla_subset subset = call.choice("a verla_subset", options.subset, VERLA_BY_VALUE);
  if (subset == VERLA_BY_VALUE) problem.subset = ValueInterval{options.low, options.high};
  if (subset == VERLA_BY_INDEX) {
    const Index first = std::min(options.first, problem.a.layout.rows);  // so that the sum cannot overflow
    problem.subset = IndexRange{options.first, first + problem.w.layout.rows - 1};
  }
  return problem;
}

verla_status run_task(const char* routine, Task task, verla_mpi_grid* grid, const Given& given,
                      const verla_mpi_options* options) {
  return Call::run(routine, [&](const Call& call) {
    verla_mpi_options known{};
    const mpi::Outcome outcome = detail::distributed::complete(call.present("a grid", grid).grid, [&] {
      known = call.options(options);
      return read_problem(call, task, given, known);
    });
    const auto& [status, residual, orthogonality, index, rcond] = outcome.report;
    if (known.report != nullptr)
      *known.report = {static_cast<std::int32_t>(status), residual, orthogonality, index, rcond, outcome.found};
    demand(task, outcome);
  });
}

}  // namespace
}  // namespace verla::c

using namespace verla;
using namespace verla::c;

verla_status verla_mpi_grid_create(MPI_Comm communicator, int32_t rows, int32_t cols,
                                   const verla_mpi_grid_options* options, verla_mpi_grid** grid) {
  return Call::run(__func__, [&](const Call& call) {
    const mpi::Grid made(communicator, rows, cols, [&] {
      call.present("a place for the grid", grid) = nullptr;
      const verla_mpi_grid_options given = call.options(options);
      return mpi::GridOptions{given.device != nullptr ? given.device : "cpu", given.threads, given.column_major != 0,
                              given.memory_limit};
    });
    *grid = new verla_mpi_grid{made};
  });
}

verla_status verla_mpi_grid_create_f(MPI_Fint communicator, int32_t rows, int32_t cols,
                                     const verla_mpi_grid_options* options, verla_mpi_grid** grid) {
  return verla_mpi_grid_create(MPI_Comm_f2c(communicator), rows, cols, options, grid);
}

void verla_mpi_grid_destroy(verla_mpi_grid* grid) { delete grid; }

verla_status verla_mpi_local_shape(const verla_mpi_grid* grid, const verla_mpi_layout* layout, int64_t* rows,
                                   int64_t* cols) {
  return Call::run(__func__, [&](const Call& call) {
    const mpi::Grid& own = call.present("a grid", grid).grid;
    call.present("rows", rows) = own.local_rows(read_layout(call.present("a layout", layout)));
    call.present("cols", cols) = own.local_cols(read_layout(*layout));
  });
}

verla_status verla_mpi_global_indices(const verla_mpi_grid* grid, const verla_mpi_layout* layout, int64_t* rows,
                                      int64_t* cols) {
  return Call::run(__func__, [&](const Call& call) {
    const mpi::Grid& own = call.present("a grid", grid).grid;
    const mpi::Layout at = read_layout(call.present("a layout", layout));
    for (Index i = 0, end = own.local_rows(at); rows != nullptr && i < end; ++i) rows[i] = own.global_row(at, i);
    for (Index j = 0, end = own.local_cols(at); cols != nullptr && j < end; ++j) cols[j] = own.global_col(at, j);
  });
}

verla_status verla_mpi_eigh(verla_mpi_grid* grid, const verla_mpi_matrix* a, const verla_mpi_matrix* b,
                            const verla_view* w, const verla_mpi_matrix* v, const verla_mpi_options* options) {
  return run_task(__func__, Task::eigh, grid, {a, v, b, w}, options);
}

verla_status verla_mpi_cholesky(verla_mpi_grid* grid, const verla_mpi_matrix* a, const verla_mpi_matrix* factor,
                                const verla_mpi_options* options) {
  return run_task(__func__, Task::cholesky, grid, {a, factor}, options);
}

verla_status verla_mpi_check_eigh(verla_mpi_grid* grid, const verla_mpi_matrix* a, const verla_mpi_matrix* b,
                                  const verla_view* w, const verla_mpi_matrix* v, const verla_mpi_options* options) {
  return run_task(__func__, Task::check_eigh, grid, {a, v, b, w}, options);
}

verla_status verla_mpi_check_cholesky(verla_mpi_grid* grid, const verla_mpi_matrix* a, const verla_mpi_matrix* factor,
                                      const verla_mpi_options* options) {
  return run_task(__func__, Task::check_cholesky, grid, {a, factor}, options);
}
