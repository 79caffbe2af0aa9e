// gelsy, and for a matrix of full rank also gels, which assumes it.
#include <algorithm>
#include <limits>

#include "peers/lapack_loops.hpp"
#include "peers/lstsq_peers.hpp"
#include "runtime/arguments.hpp"

namespace verla::bench {
namespace {

/// One of the routines, and one thread's workspace.
template <class T>
class Gels {
 public:
  Gels(const OpenBlas& library, const FitJob<T>& job, bool pivots)
      : plain_(pivots ? nullptr : library.routine<Plain>(type_letter<T> + std::string("gels"))),
        pivoted_(library.routine<Pivoted>(type_letter<T> + std::string("gelsy"))),
        job_(job),
        work_(1),
        reals_(2 * job.a.cols),
        pivots_(job.a.cols) {
    call(0, -1);
    work_.resize(static_cast<std::size_t>(std::real(work_[0])) + 1);
  }

  int solve(Index b) { return call(b, blas_int(std::ssize(work_))); }

 private:
  using R = Real<T>;
  using Size = const int*;
  using Plain = void(const char*, Size, Size, Size, T*, Size, T*, Size, T*, Size, int*, std::size_t);
  using RealPivoted = void(Size, Size, Size, T*, Size, T*, Size, int*, const R*, int*, T*, Size, int*);
  using ComplexPivoted = void(Size, Size, Size, T*, Size, T*, Size, int*, const R*, int*, T*, Size, R*, int*);
  using Pivoted = std::conditional_t<is_complex<T>, ComplexPivoted, RealPivoted>;

  int call(Index member, int length) {
    const int m = blas_int(job_.a.rows);
    const int n = blas_int(job_.a.cols);
    const int room = blas_int(job_.b.rows);
    const int one = 1;
    const R rcond = static_cast<R>(room) * std::numeric_limits<R>::epsilon();
    T* const a = job_.a.member(member).data;
    T* const b = job_.b.member(member).data;
    int rank = 0;
    int info = 0;
    std::ranges::fill(pivots_, 0);
    if (plain_ != nullptr) {
      plain_("N", &m, &n, &one, a, &m, b, &room, work_.data(), &length, &info, 1);
    } else if constexpr (is_complex<T>) {
      pivoted_(&m, &n, &one, a, &m, b, &room, pivots_.data(), &rcond, &rank, work_.data(), &length, reals_.data(),
               &info);
    } else {
      pivoted_(&m, &n, &one, a, &m, b, &room, pivots_.data(), &rcond, &rank, work_.data(), &length, &info);
    }
    return info;
  }

  Plain* plain_;
  Pivoted* pivoted_;
  FitJob<T> job_;
  std::vector<T> work_;
  std::vector<R> reals_;
  std::vector<int> pivots_;
};

}  // namespace

template <class T>
std::vector<Contender> lapack_peers(Rig& rig, const FitJob<T>& job) {
  const OpenBlas* library = openblas_of(rig);
  if (library == nullptr) return {};
  std::vector<Contender> peers = lapack_loops("gelsy", *library, Gels<T>(*library, job, true), job.a.count);
  if (job.full_rank) {
    std::ranges::move(lapack_loops("gels", *library, Gels<T>(*library, job, false), job.a.count),
                      std::back_inserter(peers));
  }
  return peers;
}

#define VERLA_INSTANTIATE(T) template std::vector<Contender> lapack_peers(Rig&, const FitJob<T>&);
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::bench
