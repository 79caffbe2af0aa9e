// Solves the identity, on which MAGMA failed, and a matrix that needs real products, and prints a digest of the bits.
// It is built alone, behind a LAPACK that computes garbage, and over the drop-in ahead of that LAPACK.
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { largest = 129, room = 2 * largest * largest + 6 * largest + 1 };

#ifdef VERLA_GARBAGE_RESULT
double ddot_(void);
#endif

#ifdef BY_DROP_IN
void dsyevd_(const char* jobz, const char* uplo, const int* n, double* a, const int* lda, double* w, double* work,
             const int* lwork, int* iwork, const int* liwork, int* info, size_t, size_t);

static int solve(int n, double* a, double* w) {
  static double work[room];
  static int integers[room];
  const int length = room;
  int info = -1;
  dsyevd_("V", "L", &n, a, &n, w, work, &length, integers, &length, &info, 1, 1);
  return info == 0;
}
#else
#include <verla/verla.h>

static int solve(int n, double* a, double* w) {
  verla_queue* queue = NULL;
  const verla_view matrix = verla_column_major(a, VERLA_FLOAT64, n, n);
  const verla_view values = verla_column_major(w, VERLA_FLOAT64, n, 1);
  const int solved = verla_queue_create("cpu", NULL, &queue) == VERLA_SUCCESS &&
                     verla_eigh(queue, &matrix, &values, &matrix, NULL) == VERLA_SUCCESS;
  verla_queue_destroy(queue);
  return solved;
}
#endif

/// Whether A·V = V·diag(w) and Vᵀ·V = I, to 50·n·ε. The matrices have norms below 2.
static int is_eigensystem(int n, const double* a, const double* w, const double* v) {
  for (int j = 0; j < n; ++j) {
    double errors = 0;
    for (int i = 0; i < n; ++i) {
      double residual = -w[j] * v[i + j * n];
      double overlap = i == j ? -1 : 0;
      for (int k = 0; k < n; ++k) {
        residual += a[i + k * n] * v[k + j * n];
        overlap += v[k + i * n] * v[k + j * n];
      }
      errors += fabs(residual) + fabs(overlap);
    }
    if (!(errors < 50 * n * 0x1p-52)) return 0;
  }
  return 1;
}

int main(void) {
  static double a[largest * largest], v[largest * largest], w[largest];
  const int orders[] = {48, 128, largest};
#ifdef VERLA_GARBAGE_RESULT
  if (ddot_() != VERLA_GARBAGE_RESULT) return 2;
#endif
  for (int trial = 0; trial < 6; ++trial) {
    const int n = orders[trial / 2];
    for (int k = 0; k < n * n; ++k) a[k] = (k % (n + 1) == 0) + trial % 2 * (k / n * (k % n) % 7) / (7.0 * n);
    memcpy(v, a, sizeof a);
    if (!solve(n, v, w) || !is_eigensystem(n, a, w, v)) return 1;
    unsigned digest = 0;
    for (size_t k = 0; k < sizeof(double) * n * n; ++k) digest = 31 * digest + ((const unsigned char*)v)[k];
    printf("%d %08x\n", n, digest);
  }
  return 0;
}
