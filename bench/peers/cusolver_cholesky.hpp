// cuSOLVER's potrfBatched, and its Xpotrf alone or in a loop, on the lower triangles of packed matrices.
#pragma once

#include "peers/cpu_rig.hpp"
#include "peers/cuda_routes.hpp"

namespace verla::bench {

template <class Element>
std::function<void(int*)> batched_potrf_route(const CudaRig& rig, MatrixView<std::byte> bytes,
                                              cusolverStatus_t (*routine)(cusolverDnHandle_t, cublasFillMode_t, int,
                                                                          Element**, int, int*, int)) {
  std::vector<void*> host(bytes.count);
  for (Index b = 0; b < bytes.count; ++b) host[b] = reinterpret_cast<Element*>(bytes.data) + b * bytes.batch_stride;
  const auto table = std::make_shared<Vector<void*>>(rig.queue(), contiguous(host.data(), bytes.count));
  return [=, &rig, n = blas_int(bytes.rows)](int* infos) {
    check(routine(rig.lanes.front().solver.get(), CUBLAS_FILL_MODE_LOWER, n, reinterpret_cast<Element**>(table->data),
                  n, infos, blas_int(bytes.count)));
  };
}

template <class T>
std::function<void(int*)> batched_potrf_route(const CudaRig& rig, MatrixView<T> a) {
  const MatrixView<std::byte> bytes = AnyView(a).layout;
  if (data_type<T> == CUDA_R_32F) return batched_potrf_route(rig, bytes, cusolverDnSpotrfBatched);
  if (data_type<T> == CUDA_R_64F) return batched_potrf_route(rig, bytes, cusolverDnDpotrfBatched);
  if (data_type<T> == CUDA_C_32F) return batched_potrf_route(rig, bytes, cusolverDnCpotrfBatched);
  return batched_potrf_route(rig, bytes, cusolverDnZpotrfBatched);
}

/// Xpotrf on each matrix, dealt out to the first `streams` lanes.
template <class T>
std::function<void(int*)> potrf_loop_route(const CudaRig& rig, MatrixView<T> a, Index streams) {
  const auto call = [&rig, a, params = own(cusolverDnCreateParams, cusolverDnDestroyParams)](auto routine, Index lane,
                                                                                             Index b, auto... rest) {
    check(routine(rig.lanes[lane].solver.get(), params.get(), CUBLAS_FILL_MODE_LOWER, a.rows, data_type<T>,
                  a.member(b).data, a.rows, data_type<T>, rest...));
  };
  std::vector<Workspace> work(streams);
  for (Workspace& space : work) {
    call(cusolverDnXpotrf_bufferSize, 0, 0, &space.device_bytes, &space.host_bytes);
    space.allocate();
  }
  return [=, &rig](int* infos) {
    deal(rig.lanes, streams, a.count, [&](Index lane, Index b) {
      const Workspace& space = work[lane];
      call(cusolverDnXpotrf, lane, b, space.device.get(), space.device_bytes, space.host->data(), space.host_bytes,
           infos + b);
    });
  };
}

template <class T>
std::vector<Contender> cusolver_potrf_peers(const CudaRig& rig, MatrixView<T> a) {
  constexpr Index longest_loop = 1024;  // a call takes tens of microseconds, so a longer one cannot win
  std::vector<Contender> peers;
  const auto add = [&](const std::string& name, auto route) {
    peers.push_back(enter(name, rig.queue(), a.count, route));
  };
  if (a.count <= longest_loop)
    add(a.count == 1 ? "Xpotrf" : "Xpotrf loop", [&] { return potrf_loop_route(rig, a, 1); });
  if (a.count == 1) return peers;
  const Index streams = std::ssize(rig.lanes);
  if (a.count <= longest_loop)
    add("Xpotrf loop on " + std::to_string(streams) + " streams", [&] { return potrf_loop_route(rig, a, streams); });
  add("potrfBatched", [&] { return batched_potrf_route(rig, a); });
  return peers;
}

}  // namespace verla::bench
