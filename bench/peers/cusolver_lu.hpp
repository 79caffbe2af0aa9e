// cuBLAS's batched getrf, getrs, getri and matinv, and cuSOLVER's Xgetrf and Xgetrs alone or in a loop.
#pragma once

#include <tuple>

#include "peers/cpu_rig.hpp"
#include "peers/cuda_routes.hpp"

namespace verla::bench {

template <class T>
class VendorLu {
 public:
  /// `x` has no columns to factor, and holds the right sides to solve. To invert, it is the identity.
  VendorLu(const CudaRig& rig, MatrixView<T> a, MatrixView<T> x) : rig_(&rig), a_(a), x_(x) {}

  [[nodiscard]] std::vector<Contender> peers(bool inverts) const {
    constexpr Index longest_loop = 64;  // a call takes a tenth of a millisecond, so a longer one cannot win
    constexpr Index largest_matinv = 32;
    std::vector<Contender> peers;
    const auto add = [&](const std::string& name, auto route) {
      peers.push_back(enter(name, rig_->queue(), a_.count, route));
    };
    const std::string single = x_.cols > 0 ? "Xgetrf and Xgetrs" : "Xgetrf";
    if (a_.count <= longest_loop) add(a_.count == 1 ? single : single + " loop", [&] { return loop(1); });
    if (a_.count == 1) return peers;
    const Index streams = std::ssize(rig_->lanes);
    if (a_.count <= longest_loop)
      add(single + " loop on " + std::to_string(streams) + " streams", [&] { return loop(streams); });
    add(x_.cols > 0 ? "getrfBatched and getrsBatched" : "getrfBatched", [&] { return batched(Second::getrs); });
    if (inverts) add("getrfBatched and getriBatched", [&] { return batched(Second::getri); });
    if (inverts && a_.rows <= largest_matinv) add("matinvBatched", [&] { return batched(Second::matinv); });
    return peers;
  }

 private:
  enum class Second : std::uint8_t { getrs, getri, matinv };
  static constexpr std::size_t kind = (is_complex<T> ? 2 : 0) + (sizeof(Real<T>) == 8 ? 1 : 0);
  using Element = std::tuple_element_t<kind, std::tuple<float, double, cuComplex, cuDoubleComplex>>;

  template <class... Routines>
  static auto own_type(Routines... routines) {
    return std::get<kind>(std::tuple(routines...));
  }

  [[nodiscard]] auto addresses(MatrixView<T> a) const {
    std::vector<void*> host(a.count);
    for (Index b = 0; b < a.count; ++b) host[b] = a.member(b).data;
    return std::make_shared<Vector<void*>>(rig_->queue(), contiguous(host.data(), a.count));
  }

  [[nodiscard]] std::function<void(int*)> batched(Second second) const {
    return [second, handle = open_cublas(*rig_), a = addresses(a_), x = addresses(x_), n = blas_int(a_.rows),
            sides = blas_int(x_.cols), count = blas_int(a_.count),
            pivots = std::make_shared<Vector<int>>(rig_->queue(), a_.rows * a_.count)](int* infos) {
      auto* const as = reinterpret_cast<Element**>(a->data);
      auto* const xs = reinterpret_cast<Element**>(x->data);
      if (second == Second::matinv) {
        return check(own_type(cublasSmatinvBatched, cublasDmatinvBatched, cublasCmatinvBatched, cublasZmatinvBatched)(
            handle.get(), n, as, n, xs, n, infos, count));
      }
      check(own_type(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched, cublasZgetrfBatched)(
          handle.get(), n, as, n, pivots->data, infos, count));
      if (second == Second::getri) {
        check(own_type(cublasSgetriBatched, cublasDgetriBatched, cublasCgetriBatched, cublasZgetriBatched)(
            handle.get(), n, as, n, pivots->data, xs, n, infos, count));
      } else if (int info = 0; sides > 0) {
        check(own_type(cublasSgetrsBatched, cublasDgetrsBatched, cublasCgetrsBatched, cublasZgetrsBatched)(
            handle.get(), CUBLAS_OP_N, n, sides, as, n, pivots->data, xs, n, &info, count));
      }
    };
  }

  /// Each matrix in turn, dealt out to the first `streams` lanes.
  [[nodiscard]] std::function<void(int*)> loop(Index streams) const {
    const auto params = own(cusolverDnCreateParams, cusolverDnDestroyParams);
    const auto pivots = std::make_shared<Vector<std::int64_t>>(rig_->queue(), a_.rows, a_.count);
    std::vector<Workspace> work(streams);
    for (Workspace& space : work) {
      check(cusolverDnXgetrf_bufferSize(rig_->lanes[0].solver.get(), params.get(), a_.rows, a_.rows, data_type<T>,
                                        a_.data, a_.rows, data_type<T>, &space.device_bytes, &space.host_bytes));
      space.allocate();
    }
    return [=, rig = rig_, a = a_, x = x_](int* infos) {
      deal(rig->lanes, streams, a.count, [&](Index lane, Index b) {
        const Workspace& space = work[lane];
        auto* const solver = rig->lanes[lane].solver.get();
        check(cusolverDnXgetrf(solver, params.get(), a.rows, a.rows, data_type<T>, a.member(b).data, a.rows,
                               pivots->member(b).data, data_type<T>, space.device.get(), space.device_bytes,
                               space.host->data(), space.host_bytes, infos + b));
        if (x.cols == 0) return;
        check(cusolverDnXgetrs(solver, params.get(), CUBLAS_OP_N, a.rows, x.cols, data_type<T>, a.member(b).data,
                               a.rows, pivots->member(b).data, data_type<T>, x.member(b).data, a.rows, infos + b));
      });
    };
  }

  const CudaRig* rig_;
  MatrixView<T> a_;
  MatrixView<T> x_;
};

}  // namespace verla::bench
