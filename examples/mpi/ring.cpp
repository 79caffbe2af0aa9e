// The lowest states of a particle on a ring of sites, on any number of ranks: mpirun -n 4 verla-mpi-ring
#include <cmath>
#include <cstdio>
#include <numbers>
#include <verla/mpi.hpp>

namespace {

double lowest_gap(verla::Index n) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const verla::mpi::Grid grid(MPI_COMM_WORLD, 1, ranks, {.device = "auto"});
  const auto part = [&](const verla::mpi::Layout& layout, std::vector<double>& memory) {
    memory.resize(grid.local_rows(layout) * grid.local_cols(layout));
    const auto local = verla::column_major(memory.data(), grid.local_rows(layout), grid.local_cols(layout));
    return verla::mpi::BlockCyclic<double>{layout, local};
  };
  std::vector<double> entries;
  std::vector<double> vectors;
  std::vector<double> w(10);
  const auto a = part({.rows = n, .cols = n, .row_block = 32, .col_block = 32}, entries);
  const auto v = part({.rows = n, .cols = 10, .row_block = 32, .col_block = 4}, vectors);
  for (verla::Index j = 0; j < a.local.cols; ++j) {
    for (verla::Index i = 0; i < a.local.rows; ++i) {
      const verla::Index apart = std::abs(grid.global_row(a.layout, i) - grid.global_col(a.layout, j));
      a.local(i, j) = apart == 1 || apart == n - 1 ? -1 : 0;
    }
  }
  verla::mpi::eigh(grid, a, verla::contiguous(w.data(), 10), v, {.subset = verla::IndexRange{0, 9}});
  return w[1] - w[0];
}

}  // namespace

int main(int count, char** words) {
  MPI_Init(&count, &words);
  const double gap = lowest_gap(200);
  std::printf("gap %.10f, exactly %.10f\n", gap, 2 - 2 * std::cos(2 * std::numbers::pi / 200));
  MPI_Finalize();
}
