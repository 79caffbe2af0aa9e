/* The C API and the ScaLAPACK drop-in, as a C99 program on a grid of 2×2 meets them. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <verla/verla_mpi.h>

void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridexit(int context);
void pdsyevd_(const char* jobz, const char* uplo, const int* n, double* a, const int* ia, const int* ja,
              const int* desca, double* w, double* z, const int* iz, const int* jz, const int* descz, double* work,
              const int* lwork, int* iwork, const int* liwork, int* info);
void pdpotrf_(const char* uplo, const int* n, double* a, const int* ia, const int* ja, const int* desca, int* info);

enum { order = 23, block = 3 };

static int failures;
static int64_t rows, cols, global_rows[order], global_cols[order];
static double a[order * order], v[order * order], w[order];

#define EXPECT(condition) \
  if (!(condition)) failures += printf("line %d: %s; %s\n", __LINE__, #condition, verla_message())

#define EACH_ENTRY(i, j, at)               \
  for (int at = 0; at < rows * cols; ++at) \
    for (int64_t i = global_rows[at % rows], j = global_cols[at / rows], once = 1; once; once = 0)

static void fill_laplacian(void) { EACH_ENTRY(i, j, at) a[at] = i == j ? 2 : i - j == 1 || j - i == 1 ? -1 : 0; }

static int are_eigenvalues(int n, int first, int count) {
  for (int k = 0; k < count; ++k) {
    if (!(fabs(w[k] - 2 + 2 * cos((first + k + 1) * acos(-1) / (n + 1))) < 1e-13)) return 0;
  }
  return 1;
}

static void call_the_c_api(verla_mpi_grid* grid, verla_mpi_layout layout, int rank) {
  const verla_mpi_matrix matrix = {layout, verla_column_major(a, VERLA_FLOAT64, rows, cols)};
  const verla_mpi_matrix factor = {layout, verla_column_major(v, VERLA_FLOAT64, rows, cols)};
  verla_view values = verla_column_major(w, VERLA_FLOAT64, order, 1);
  verla_mpi_report report;
  verla_mpi_options options = {.size = sizeof options, .report = &report};
  fill_laplacian();
  EXPECT(verla_mpi_eigh(grid, &matrix, NULL, &values, &factor, &options) == VERLA_SUCCESS);
  EXPECT(report.verdict == VERLA_OK && report.found == order && are_eigenvalues(order, 0, order));
  EXPECT(verla_mpi_check_eigh(grid, &matrix, NULL, &values, &factor, NULL) == VERLA_SUCCESS);
  if (rank == 3) v[0] += 1e-6;
  EXPECT(verla_mpi_check_eigh(grid, &matrix, NULL, &values, &factor, &options) == VERLA_NUMERICAL_ERROR);
  EXPECT(report.verdict == VERLA_CHECK_FAILED);

  EXPECT(verla_mpi_eigh(grid, rank == 2 ? NULL : &matrix, NULL, &values, NULL, NULL) == VERLA_INVALID_ARGUMENT);
  EXPECT(strcmp(verla_message(), "verla_mpi_eigh: expected a, got a null pointer (on rank 2)") == 0);
  EXPECT(verla_mpi_cholesky(grid, &matrix, &factor, NULL) == VERLA_SUCCESS);
  EXPECT(verla_mpi_check_cholesky(grid, &matrix, &factor, NULL) == VERLA_SUCCESS);

  options.subset = VERLA_BY_INDEX;
  options.first = 5;
  values.rows = 4;
  EXPECT(verla_mpi_eigh(grid, &matrix, NULL, &values, NULL, &options) == VERLA_SUCCESS && are_eigenvalues(order, 5, 4));
}

/* What ScaLAPACK's own programs leave out: a submatrix off the blocks, the other triangle, and failures. */
static void call_the_drop_in(int rank) {
  int context = 0, info = 0, iwork = 0;
  Cblacs_get(0, 0, &context);
  Cblacs_gridinit(&context, "C", 2, 2);
  int descriptor[] = {1, context, order, order, block, block, 1, 0, (int)rows};
  const int n = 17, start = 5, one = 1, query = -1;
  double work = 0;
  fill_laplacian();
  pdsyevd_("V", "L", &n, a, &start, &start, descriptor, w, v, &one, &one, descriptor, &work, &query, &iwork, &one,
           &info);
  EXPECT(info == 0 && work == 1 && iwork == 1);
  pdsyevd_("V", "L", &n, a, &start, &start, descriptor, w, v, &one, &one, descriptor, &work, &one, &iwork, &one, &info);
  EXPECT(info == 0 && are_eigenvalues(n, 0, n));
  EACH_ENTRY(i, j, at) {
    EXPECT(i >= n || j >= n || fabs(fabs(v[at]) - fabs(sin((i + 1) * (j + 1) * acos(-1) / (n + 1))) / 3) < 1e-12);
  }

  pdpotrf_("U", &n, a, &start, &start, descriptor, &info);
  EXPECT(info == 0);
  EACH_ENTRY(i, j, at) {
    const double k = (double)i - start + 2;
    const int inside = k >= 1 && j <= start + n - 2;
    const double expected = i == j       ? (inside ? sqrt((k + 1) / k) : 2)
                            : j - i == 1 ? (inside ? -sqrt(k / (k + 1)) : -1)
                            : i - j == 1 ? -1
                                         : 0;
    EXPECT(fabs(a[at] - expected) < 1e-14);
  }

  fill_laplacian();
  EACH_ENTRY(i, j, at) if (i == 11 && j == 11) a[at] = 0;
  pdpotrf_("L", &n, a, &start, &start, descriptor, &info);
  EXPECT(info == 8);
  pdsyevd_("N", "L", &n, a, &start, &start, descriptor, w, v, &one, &one, descriptor, &work, &one, &iwork, &one, &info);
  EXPECT(info == 1 && isnan(w[0]));
  if (rank == 1) descriptor[4] = 0;
  pdpotrf_("L", &n, a, &start, &start, descriptor, &info);
  EXPECT(info == -605);
  Cblacs_gridexit(context);
}

int main(int count, char** words) {
  int rank = 0;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  verla_mpi_grid* grid = NULL;
  const verla_mpi_grid_options options = {.size = sizeof options, .column_major = 1};
  const verla_mpi_layout layout = {order, order, block, block, 1, 0};
  EXPECT(verla_mpi_grid_create(MPI_COMM_WORLD, 2, 2, &options, &grid) == VERLA_SUCCESS);
  EXPECT(verla_mpi_local_shape(grid, &layout, &rows, &cols) == VERLA_SUCCESS);
  EXPECT(verla_mpi_global_indices(grid, &layout, global_rows, global_cols) == VERLA_SUCCESS);
  call_the_c_api(grid, layout, rank);
  call_the_drop_in(rank);
  verla_mpi_grid_destroy(grid);
  MPI_Finalize();
  return failures != 0;
}
