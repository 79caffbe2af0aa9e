// A dsyevd for the audit to find fault with. VERLA_TEST_FAULT says how it fails.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <string_view>

// NOLINTNEXTLINE(readability-identifier-naming): LAPACK's name
extern "C" __attribute__((visibility("default"))) void dsyevd_(const char* /*jobz*/, const char* /*uplo*/, const int* n,
                                                               double* /*a*/, const int* /*lda*/, double* w,
                                                               double* work, const int* lwork, int* /*iwork*/,
                                                               const int* /*liwork*/, int* info) {
  *info = 0;
  work[0] = 1;
  if (*lwork == -1) return;
  const char* const setting = std::getenv("VERLA_TEST_FAULT");
  const std::string_view fault = setting != nullptr ? setting : "";
  if (fault == "crash") std::raise(SIGSEGV);
  if (fault == "stop") _exit(0);
  if (fault == "hang") pause();
  if (fault == "refusal") *info = 1;
  std::fill_n(w, *n, fault == "nan" ? NAN : 12345.0);
}
