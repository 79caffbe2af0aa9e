/* In Debian's ScaLAPACK 2.2.1, p?lacon reads its argument EST before it has set it. So ranks disagree by what their
 * stacks held, and ScaLAPACK's tests of Cholesky can hang, with its own p?potrf too. Preloaded, this starts EST at
 * zero, as ScaLAPACK's own fix does. */
#define _GNU_SOURCE
#include <dlfcn.h>

#define VECTORS void *n, void *v, void *iv, void *jv, void *descv, void *x, void *ix, void *jx, void *descx

#define REAL_ESTIMATOR(name, R)                                                                                 \
  void name(VECTORS, int* signs, R* estimate, int* kase) {                                                      \
    if (*kase == 0) *estimate = 0;                                                                              \
    ((__typeof__(&name))dlsym(RTLD_NEXT, #name))(n, v, iv, jv, descv, x, ix, jx, descx, signs, estimate, kase); \
  }

#define COMPLEX_ESTIMATOR(name, R)                                                                       \
  void name(VECTORS, R* estimate, int* kase) {                                                           \
    if (*kase == 0) *estimate = 0;                                                                       \
    ((__typeof__(&name))dlsym(RTLD_NEXT, #name))(n, v, iv, jv, descv, x, ix, jx, descx, estimate, kase); \
  }

REAL_ESTIMATOR(pslacon_, float)
REAL_ESTIMATOR(pdlacon_, double)
COMPLEX_ESTIMATOR(pclacon_, float)
COMPLEX_ESTIMATOR(pzlacon_, double)
