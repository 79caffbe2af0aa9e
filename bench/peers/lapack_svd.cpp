// LAPACK's gesdd.
#include "peers/lapack_loops.hpp"
#include "peers/svd_peers.hpp"
#include "runtime/arguments.hpp"

namespace verla::bench {
namespace {

template <class T>
class LapackGesdd {
 public:
  LapackGesdd(const OpenBlas& library, const SvdJob<T>& job)
      : routine_(library.routine<Routine>(type_letter<T> + std::string("gesdd"))),
        job_(job),
        work_(1),
        reals_(is_complex<T> ? job.a.cols * (7 * job.a.cols + 7 + (job.a.rows < 2 * job.a.cols ? 2 * job.a.rows : 0))
                             : 0),
        integers_(8 * job.a.cols) {
    expect_success({call(0, -1)});
    work_.resize(static_cast<std::size_t>(std::real(work_[0]) * 1.001) + 1);  // a float may have rounded it down
  }

  int solve(Index b) { return call(b, blas_int(std::ssize(work_))); }

 private:
  template <class... Rest>
  using Gesdd = void(const char*, const int*, const int*, T*, const int*, Real<T>*, T*, const int*, T*, const int*, T*,
                     const int*, Rest..., int*, int*, std::size_t);
  using Routine = std::conditional_t<is_complex<T>, Gesdd<Real<T>*>, Gesdd<>>;

  int call(Index b, int length) {
    const int m = blas_int(job_.a.rows);
    const int n = blas_int(job_.a.cols);
    int info = 0;
    const auto with = [&](auto... reals) {
      routine_(job_.with_vectors ? "S" : "N", &m, &n, job_.a.member(b).data, &m, job_.s.member(b).data,
               job_.u.member(b).data, &m, job_.v.member(b).data, &n, work_.data(), &length, reals..., integers_.data(),
               &info, 1);
    };
    if constexpr (is_complex<T>) {
      with(reals_.data());
    } else {
      with();
    }
    return info;
  }

  Routine* routine_;
  SvdJob<T> job_;
  std::vector<T> work_;
  std::vector<Real<T>> reals_;
  std::vector<int> integers_;
};

}  // namespace

template <class T>
std::vector<Contender> lapack_svd_peers(const OpenBlas& library, const SvdJob<T>& job) {
  return lapack_loops("gesdd", library, LapackGesdd<T>(library, job), job.a.count);
}

#define VERLA_INSTANTIATE(T) VERLA_FOR(lapack_svd_peers, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::bench
