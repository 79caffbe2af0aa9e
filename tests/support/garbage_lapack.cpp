// A library with the names of BLAS and LAPACK whose routines compute nothing. Whoever binds to one gets garbage.

#define VERLA_GARBAGE(name) \
  extern "C" __attribute__((visibility("default"))) double name() { return VERLA_GARBAGE_RESULT; }
#define VERLA_GARBAGE_BLAS(name) VERLA_GARBAGE(name##_) VERLA_GARBAGE(cblas_##name)
#define VERLA_GARBAGE_LAPACK(name) VERLA_GARBAGE(name##_) VERLA_GARBAGE(LAPACKE_##name)

VERLA_GARBAGE_BLAS(daxpy)
VERLA_GARBAGE_BLAS(ddot)
VERLA_GARBAGE_BLAS(dgemm)
VERLA_GARBAGE_BLAS(dgemv)
VERLA_GARBAGE_BLAS(dnrm2)
VERLA_GARBAGE_BLAS(drot)
VERLA_GARBAGE_BLAS(dscal)
VERLA_GARBAGE_BLAS(dsymv)
VERLA_GARBAGE_BLAS(dsyr2k)
VERLA_GARBAGE_BLAS(dtrmm)
VERLA_GARBAGE_LAPACK(dlaed4)
VERLA_GARBAGE_LAPACK(dlamch)
VERLA_GARBAGE_LAPACK(dlarfg)
VERLA_GARBAGE_LAPACK(dormtr)
VERLA_GARBAGE_LAPACK(dstedc)
VERLA_GARBAGE_LAPACK(dsteqr)
VERLA_GARBAGE_LAPACK(dsyev)
VERLA_GARBAGE_LAPACK(dsyevd)
VERLA_GARBAGE_LAPACK(dsytrd)
