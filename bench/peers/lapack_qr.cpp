// geqrf or geqp3, followed by orgqr or ungqr if Q is wanted.
#include <algorithm>

#include "peers/lapack_loops.hpp"
#include "peers/qr_peers.hpp"
#include "runtime/arguments.hpp"

namespace verla::bench {
namespace {

/// The routines and one thread's workspace.
template <class T>
class Geqrf {
 public:
  Geqrf(const OpenBlas& library, const QrJob<T>& job)
      : factor_(library.routine<Factor>(type_letter<T> + std::string("geqrf"))),
        pivot_(job.pivots ? library.routine<Pivot>(type_letter<T> + std::string("geqp3")) : nullptr),
        form_(library.routine<Form>(type_letter<T> + std::string(forming_name<T>))),
        job_(job),
        m_(blas_int(job.a.rows)),
        n_(blas_int(job.a.cols)),
        k_(std::min(m_, n_)),
        pivots_(n_),
        reals_(2 * pivots_.size()) {
    constexpr int query = -1;
    T to_factor{};
    T to_form{};
    int info = 0;
    factor(job.a.data, job.tau.data, &to_factor, query);
    form_(&m_, &k_, &k_, job.a.data, &m_, job.tau.data, &to_form, &query, &info);
    work_.resize(static_cast<std::size_t>(std::max(std::real(to_factor), std::real(to_form))) + 1);
  }

  int solve(Index b) {
    const MatrixView<T> a = job_.a.member(b);
    T* tau = job_.tau.member(b).data;
    const int length = blas_int(std::ssize(work_));
    int info = factor(a.data, tau, work_.data(), length);
    if (info != 0 || !job_.forms_q()) return info;
    for (int j = 0; j < n_; ++j) std::copy_n(&a(0, j), std::min(j + 1, k_), &job_.r.member(b)(0, j));
    form_(&m_, &k_, &k_, a.data, &m_, tau, work_.data(), &length, &info);
    return info;
  }

 private:
  using Size = const int*;
  using Factor = void(Size, Size, T*, Size, T*, T*, Size, int*);
  using Form = void(Size, Size, Size, T*, Size, const T*, T*, Size, int*);
  using Pivot = std::conditional_t<is_complex<T>, void(Size, Size, T*, Size, int*, T*, T*, Size, Real<T>*, int*),
                                   void(Size, Size, T*, Size, int*, T*, T*, Size, int*)>;

  int factor(T* a, T* tau, T* work, int length) {
    int info = 0;
    if (!job_.pivots) return factor_(&m_, &n_, a, &m_, tau, work, &length, &info), info;
    std::ranges::fill(pivots_, 0);
    if constexpr (is_complex<T>) {
      pivot_(&m_, &n_, a, &m_, pivots_.data(), tau, work, &length, reals_.data(), &info);
    } else {
      pivot_(&m_, &n_, a, &m_, pivots_.data(), tau, work, &length, &info);
    }
    return info;
  }

  Factor* factor_;
  Pivot* pivot_;
  Form* form_;
  QrJob<T> job_;
  int m_;
  int n_;
  int k_;
  std::vector<int> pivots_;
  std::vector<Real<T>> reals_;
  std::vector<T> work_;
};

}  // namespace

template <class T>
std::vector<Contender> lapack_peers(Rig& rig, const QrJob<T>& job) {
  const OpenBlas* library = openblas_of(rig);
  if (library == nullptr) return {};
  std::string name = job.pivots ? "geqp3" : "geqrf";
  if (job.forms_q()) name += std::string(" + ") + forming_name<T>;
  return lapack_loops(name, *library, Geqrf<T>(*library, job), job.a.count);
}

#define VERLA_INSTANTIATE(T) template std::vector<Contender> lapack_peers(Rig&, const QrJob<T>&);
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::bench
