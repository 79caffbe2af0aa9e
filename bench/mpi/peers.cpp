#include "peers.hpp"

#include <dlfcn.h>

#include <array>
#include <stdexcept>

namespace verla::bench {
namespace {

template <class Result = void, class... Arguments>
Result call(const char* library, const char* name, Arguments... arguments) {
  void* const loaded = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
  void* const function = loaded != nullptr ? dlsym(loaded, name) : nullptr;
  if (function == nullptr) throw std::runtime_error(std::string(dlerror()) + "; `make bench-mpi` installs the peers");
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

constexpr const char* scalapack = "libscalapack.so";
constexpr const char* elpa = "libelpa.so";

void demand_zero(const char* name, int code) {
  if (code != 0) throw std::runtime_error(name + (" gave " + std::to_string(code)));
}

}  // namespace

std::function<void()> prepare_pdsyevd(const Eigenproblem& problem) {
  int context = 0;
  call(scalapack, "Cblacs_get", 0, 0, &context);
  call(scalapack, "Cblacs_gridinit", &context, "R", problem.grid_rows, problem.grid_cols);
  const auto n = static_cast<int>(problem.w.size);
  const auto block = static_cast<int>(problem.a.layout.row_block);
  const std::array descriptor{1, context, n, n, block, block, 0, 0, static_cast<int>(problem.a.local.col_stride)};
  const auto solve = [=](double* work, int work_size, int* integers, int integers_size) {
    const int one = 1;
    int info = 0;
    call(scalapack, "pdsyevd_", "V", "L", &n, problem.a.local.data, &one, &one, descriptor.data(), problem.w.data,
         problem.v.local.data, &one, &one, descriptor.data(), work, &work_size, integers, &integers_size, &info,
         std::size_t{1}, std::size_t{1});
    demand_zero("pdsyevd", info);
  };
  double work_size = 0;
  int integers_size = 0;
  solve(&work_size, -1, &integers_size, -1);
  return [solve, work = std::vector<double>(static_cast<std::size_t>(2 * work_size)),
          integers = std::vector<int>(integers_size)]() mutable {
    solve(work.data(), static_cast<int>(work.size()), integers.data(), static_cast<int>(integers.size()));
  };
}

std::function<void()> prepare_elpa(const Eigenproblem& problem, int stages) {
  constexpr int api_version = 20211125;
  demand_zero("elpa_init", call<int>(elpa, "elpa_init", api_version));
  int error = 0;
  void* const handle = call<void*>(elpa, "elpa_allocate", &error);
  demand_zero("elpa_allocate", error);
  const auto set = [&](const char* name, Index value) {
    call(elpa, "elpa_set_integer", handle, name, static_cast<int>(value), &error);
    demand_zero(name, error);
  };
  set("na", problem.w.size);
  set("nev", problem.w.size);
  set("local_nrows", problem.a.local.rows);
  set("local_ncols", problem.a.local.cols);
  set("nblk", problem.a.layout.row_block);
  set("mpi_comm_parent", MPI_Comm_c2f(MPI_COMM_WORLD));
  set("process_row", problem.grid.row());
  set("process_col", problem.grid.col());
  demand_zero("elpa_setup", call<int>(elpa, "elpa_setup", handle));
  set("solver", stages);
  return [=] {
    int code = 0;
    call(elpa, "elpa_eigenvectors_double", handle, problem.a.local.data, problem.w.data, problem.v.local.data, &code);
    demand_zero("elpa_eigenvectors", code);
  };
}

}  // namespace verla::bench
