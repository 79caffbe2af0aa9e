// Solves [[2, 1], [1, 2]], and a matrix that takes blocked code, in main and again from an exit handler.
// With an argument it solves only from the handler. It first leaves its working directory.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void dsyev_(const char* jobz, const char* uplo, const int* n, double* a, const int* lda, double* w, double* work,
            const int* lwork, int* info, size_t, size_t);

enum { largest = 200 };

/// I plus a matrix of ones has the eigenvalues 1 and n + 1.
static void solve(int n) {
  static double a[largest * largest], w[largest], work[3 * largest];
  const int lwork = 3 * largest;
  int info = -1;
  for (int k = 0; k < n * n; ++k) a[k] = k % (n + 1) == 0 ? 2 : 1;
  dsyev_("V", "L", &n, a, &n, w, work, &lwork, &info, 1, 1);
  printf("%d %.9g %.9g\n", info, w[0], w[n - 1]);
}

static void solve_both(void) {
  solve(2);
  solve(largest);
}

int main(int count, char** arguments) {
  (void)arguments;
  if (atexit(solve_both) != 0 || chdir("/") != 0) return 1;
  if (count == 1) solve_both();
  return 0;
}
