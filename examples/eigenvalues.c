// The normal modes of a chain of four masses, in C99:
//   cc -std=c99 eigenvalues.c $(pkg-config --cflags --libs verla)
#include <stdio.h>
#include <verla/verla.h>

enum { n = 4 };

int main(void) {
  double stiffness[n][n] = {{2, -1, 0, 0}, {-1, 2, -1, 0}, {0, -1, 2, -1}, {0, 0, -1, 2}};
  double squared_frequencies[n];
  double modes[n][n];
  const verla_view a = verla_row_major(stiffness, VERLA_FLOAT64, n, n);
  const verla_view w = verla_row_major(squared_frequencies, VERLA_FLOAT64, n, 1);
  const verla_view v = verla_row_major(modes, VERLA_FLOAT64, n, n);
  verla_report report;
  const verla_eigh_options options = {.size = sizeof options, .reports = &report};

  verla_queue* queue = NULL;
  if (verla_queue_create("auto", NULL, &queue) != VERLA_SUCCESS ||
      verla_eigh(queue, &a, &w, &v, &options) != VERLA_SUCCESS) {
    fprintf(stderr, "%s\n", verla_message());
    verla_queue_destroy(queue);
    return 1;
  }
  printf("Verla %s on %s, residual %.1e\n", verla_version(), verla_queue_device(queue), report.residual);
  for (int j = 0; j < n; ++j) printf("%.6f%c", squared_frequencies[j], j + 1 < n ? ' ' : '\n');
  verla_queue_destroy(queue);
  return 0;
}
