// syevd and heevd: one matrix after another on all threads, and for a batch also one matrix on each thread.
#include "peers/eigen_peers.hpp"
#include "peers/lapack_loops.hpp"
#include "runtime/arguments.hpp"

namespace verla::bench {
namespace {

template <class T>
std::string routine_name() {
  return type_letter<T> + std::string(is_complex<T> ? "heevd" : "syevd");
}

/// The routine and one thread's workspace.
template <class T>
class Heevd {
 public:
  Heevd(const OpenBlas& library, const EigenJob<T>& job)
      : routine_(library.routine<Routine>(routine_name<T>())), job_(job), n_(blas_int(job.a.rows)) {
    constexpr int query = -1;
    call(0, query, query, query);
    work_.resize(static_cast<std::size_t>(std::real(work_[0])) + 1);
    real_work_.resize(static_cast<std::size_t>(real_work_[0]) + 1);
    integer_work_.resize(integer_work_[0] + 1);
  }

  /// Returns LAPACK's info.
  int solve(Index b) {
    return call(b, blas_int(std::ssize(work_)), blas_int(std::ssize(real_work_)), blas_int(std::ssize(integer_work_)));
  }

 private:
  using R = Real<T>;
  using Size = const int*;
  using Length = std::size_t;  // of a Fortran string
  using Routine = std::conditional_t<
      is_complex<T>,
      void(const char*, const char*, Size, T*, Size, R*, T*, Size, R*, Size, int*, Size, int*, Length, Length),
      void(const char*, const char*, Size, T*, Size, R*, T*, Size, int*, Size, int*, Length, Length)>;

  int call(Index b, int work_size, [[maybe_unused]] int real_size, int integer_size) {
    int info = 0;
    const auto with_real_work = [&](auto... real_work) {
      routine_(job_.with_vectors ? "V" : "N", "L", &n_, job_.a.member(b).data, &n_, job_.w.member(b).data, work_.data(),
               &work_size, real_work..., integer_work_.data(), &integer_size, &info, 1, 1);
    };
    if constexpr (is_complex<T>) {
      with_real_work(real_work_.data(), &real_size);
    } else {
      with_real_work();
    }
    return info;
  }

  Routine* routine_;
  EigenJob<T> job_;
  int n_;
  std::vector<T> work_{T{}};
  std::vector<R> real_work_{R{}};
  std::vector<int> integer_work_{0};
};

}  // namespace

template <class T>
std::vector<Contender> lapack_peers(Rig& rig, const EigenJob<T>& job) {
  const OpenBlas* library = openblas_of(rig);
  if (library == nullptr) return {};
  return lapack_loops(routine_name<T>(), *library, Heevd<T>(*library, job), job.a.count);
}

#define VERLA_INSTANTIATE(T) template std::vector<Contender> lapack_peers(Rig&, const EigenJob<T>&);
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::bench
