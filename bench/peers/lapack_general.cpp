// LAPACK's geev.
#include "peers/general_peers.hpp"
#include "peers/lapack_loops.hpp"
#include "runtime/arguments.hpp"

namespace verla::bench {
namespace {

template <class T>
class LapackGeev {
 public:
  LapackGeev(const OpenBlas& library, const GeevJob<T>& job)
      : routine_(library.routine<Routine>(type_letter<T> + std::string("geev"))),
        job_(job),
        work_(1),
        reals_(2 * job.a.rows) {
    expect_success({call(0, -1)});
    work_.resize(static_cast<std::size_t>(std::real(work_[0]) * 1.001) + 1);  // a float may have rounded it down
  }

  int solve(Index b) { return call(b, blas_int(std::ssize(work_))); }

 private:
  using RealGeev = void(const char*, const char*, const int*, T*, const int*, T*, T*, T*, const int*, T*, const int*,
                        T*, const int*, int*, std::size_t, std::size_t);
  using ComplexGeev = void(const char*, const char*, const int*, T*, const int*, T*, T*, const int*, T*, const int*, T*,
                           const int*, Real<T>*, int*, std::size_t, std::size_t);
  using Routine = std::conditional_t<is_complex<T>, ComplexGeev, RealGeev>;

  int call(Index b, int length) {
    const int n = blas_int(job_.a.rows);
    T* const a = job_.a.member(b).data;
    T* const values = reinterpret_cast<T*>(job_.values.member(b).data);
    T* const vectors = job_.vectors.member(b).data;
    int info = 0;
    if constexpr (is_complex<T>) {
      routine_("N", "V", &n, a, &n, values, vectors, &n, vectors, &n, work_.data(), &length, reals_.data(), &info, 1,
               1);
    } else {
      routine_("N", "V", &n, a, &n, values, values + n, vectors, &n, vectors, &n, work_.data(), &length, &info, 1, 1);
    }
    return info;
  }

  Routine* routine_;
  GeevJob<T> job_;
  std::vector<T> work_;
  std::vector<Real<T>> reals_;
};

}  // namespace

/// A loop on one thread would only take longer.
template <class T>
std::vector<Contender> lapack_geev_peers(const OpenBlas& library, const GeevJob<T>& job) {
  const bool is_batch = job.a.count > 1;
  return {lapack_loop(is_batch ? "geev parallel loop" : "geev", library, LapackGeev<T>(library, job), job.a.count,
                      is_batch ? library.threads() : 1)};
}

#define VERLA_INSTANTIATE(T) VERLA_FOR(lapack_geev_peers, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::bench
