// sygvd and hegvd; and syevd or heevd, followed by syrk or herk.
#include "peers/lapack_loops.hpp"
#include "peers/spectral_peers.hpp"
#include "runtime/arguments.hpp"

namespace verla::bench {
namespace {

/// With the workspace that LAPACK documents for the vectors, which is also what it asks for.
template <class T>
struct LapackHegvd {
  void (*routine)();
  PencilJob<T> job;
  int n = blas_int(job.b.rows);
  int length = blas_int(1 + 6 * job.b.rows + 2 * job.b.rows * job.b.rows);
  int integer_length = 3 + 5 * n;
  std::vector<T> work = std::vector<T>(length);
  std::vector<Real<T>> real_work = std::vector<Real<T>>(is_complex<T> ? length : 0);
  std::vector<int> integer_work = std::vector<int>(integer_length);

  int solve(Index b) {
    const int type = 1;
    int info = 0;
    const auto call = [&]<class... Arguments>(Arguments... arguments) {
      reinterpret_cast<void (*)(Arguments...)>(routine)(arguments...);
    };
    const auto with_real_work = [&](auto... reals) {
      call(&type, "V", "L", &n, job.eigen.a.member(b).data, &n, job.b.member(b).data, &n, job.eigen.w.member(b).data,
           work.data(), &length, reals..., integer_work.data(), &integer_length, &info, std::size_t{1}, std::size_t{1});
    };
    is_complex<T> ? with_real_work(real_work.data(), &length) : with_real_work();
    return info;
  }
};

template <class T>
struct LapackHerk {
  using Routine = void(const char*, const char*, const int*, const int*, const Real<T>*, const T*, const int*,
                       const Real<T>*, T*, const int*, std::size_t, std::size_t);

  Routine* routine;
  FunctionJob<T> job;

  int solve(Index b) {
    const int n = blas_int(job.x.rows);
    const Real<T> one = 1;
    const Real<T> zero = 0;
    routine("L", "N", &n, &n, &one, job.eigen.a.member(b).data, &n, &zero, job.x.member(b).data, &n, 1, 1);
    return 0;
  }
};

}  // namespace

template <class T>
std::vector<Contender> lapack_pencil_peers(Rig& rig, const PencilJob<T>& job) {
  const OpenBlas* library = openblas_of(rig);
  if (library == nullptr) return {};
  const std::string name = type_letter<T> + std::string(is_complex<T> ? "hegvd" : "sygvd");
  return lapack_loops(name, *library, LapackHegvd<T>{library->routine<void()>(name), job}, job.b.count);
}

template <class T>
std::vector<Contender> lapack_function_peers(Rig& rig, const FunctionJob<T>& job) {
  std::vector<Contender> peers = lapack_peers(rig, job.eigen);
  if (peers.empty()) return peers;
  const OpenBlas& library = *openblas_of(rig);
  const std::string name = type_letter<T> + std::string(is_complex<T> ? "herk" : "syrk");
  const LapackHerk<T> herk{library.routine<typename LapackHerk<T>::Routine>(name), job};
  const std::vector<Contender> products = lapack_loops(name, library, herk, job.x.count);
  for (std::size_t k = 0; k < peers.size(); ++k)
    peers[k] = in_turn(peers[k].name + " and " + name, {peers[k], products[k]});
  return peers;
}

#define VERLA_INSTANTIATE(T)        \
  VERLA_FOR(lapack_pencil_peers, T) \
  VERLA_FOR(lapack_function_peers, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::bench
