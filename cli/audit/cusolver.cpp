// The routines of cuSOLVER and cuBLAS that are audited.
#include <fmt/core.h>

#include "audit/cuda_libraries.hpp"
#include "audit/family.hpp"
#include "verify/specimens/householder.hpp"

namespace verla::cli::audit {
namespace {

class Vendor : public CudaLibraries {
 public:
  using CudaLibraries::CudaLibraries;

  std::optional<Answer> syevd(const std::string& name, specimens::Dtype dtype, const Dense& input, Triangle triangle) {
    start(input.count);
    const Index n = input.rows;
    const Array a = send(dtype, input);
    const Array w = send(traits(dtype).real, Dense(n, 1, input.count));
    const auto run = [&](const std::string& symbol, auto... rest) {
      call(symbol, solver_handle_, parameters_, with_vectors, fill_mode(triangle), n, data_type(dtype), a.data(), n,
           data_type(traits(dtype).real), w.data(), data_type(dtype), rest...);
    };
    // The routine for one matrix has no count as its last argument, and so ignores it.
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    run(name + "_bufferSize", &device_bytes, &host_bytes, input.count);
    const Buffer work(queue_, static_cast<Index>(device_bytes));
    std::vector<std::byte> host(host_bytes);
    run(name, work.data, device_bytes, host.data(), host_bytes, info_->data, input.count);
    return unless_failed({fetch(w), fetch(a)});
  }

  std::optional<Answer> syevj(const std::string& name, specimens::Dtype dtype, const Dense& input, Triangle triangle) {
    start(input.count);
    const auto n = static_cast<int>(input.rows);
    const auto count = static_cast<int>(input.count);
    const Array a = send(dtype, input);
    const Array w = send(traits(dtype).real, Dense(n, 1, count));
    int length = 0;
    call(name + "_bufferSize", solver_handle_, with_vectors, fill_mode(triangle), n, a.data(), n, w.data(), &length,
         jacobi_, count);
    const Buffer work(queue_, length * traits(dtype).bytes);
    call(name, solver_handle_, with_vectors, fill_mode(triangle), n, a.data(), n, w.data(), work.data, length,
         info_->data, jacobi_, count);
    return unless_failed({fetch(w), fetch(a)});
  }

  std::optional<Answer> geqrf(const std::string& name, specimens::Dtype dtype, const Dense& input,
                              Triangle /*unused*/) {
    start(1);
    const auto n = static_cast<int>(input.rows);
    const std::string ungqr = name.substr(0, name.find("geqrf")) + (traits(dtype).complex ? "ungqr" : "orgqr");
    const Array a = send(dtype, input);
    const Array tau = send(dtype, Dense(n, 1));
    std::array<int, 2> lengths{};
    call(name + "_bufferSize", solver_handle_, n, n, a.data(), n, &lengths[0]);
    call(ungqr + "_bufferSize", solver_handle_, n, n, n, a.data(), n, tau.data(), &lengths[1]);
    const int length = std::ranges::max(lengths);
    const Buffer work(queue_, length * traits(dtype).bytes);
    call(name, solver_handle_, n, n, a.data(), n, tau.data(), work.data, length, info_->data);
    const Dense r = upper_parts(fetch(a));
    call(ungqr, solver_handle_, n, n, n, a.data(), n, tau.data(), work.data, length, info_->data);
    return unless_failed({fetch(a), r});
  }

  /// Neither library forms a batch of Q, so that is done here, in double precision.
  std::optional<Answer> geqrf_batched(const std::string& name, specimens::Dtype dtype, const Dense& input,
                                      Triangle /*unused*/) {
    start(input.count);
    const auto n = static_cast<int>(input.rows);
    const Array a = send(dtype, input);
    const Array tau = send(dtype, Dense(n, 1, input.count));
    int info = 0;
    const Vector<void*> matrices = members_of(a);
    const Vector<void*> factors = members_of(tau);
    call(name, blas_handle_, n, n, matrices.data, n, factors.data, &info, static_cast<int>(input.count));
    failed_ = failed_ || info != 0;
    const Dense packed = fetch(a);
    const Dense taus = fetch(tau);
    std::vector<Dense> q(input.count);
    for (Index b = 0; b < input.count; ++b)
      q[b] = times_reflectors(specimens::PackedQr{packed.member(b), taus.member(b)}, specimens::leading_identity(n, n));
    return unless_failed({stack(q), upper_parts(packed)});
  }

  std::optional<Answer> rot(const std::string& name, specimens::Dtype dtype, const Dense& input, Triangle /*unused*/) {
    start(1);
    const Array x = send(dtype, input);
    const Array y = send(dtype, input);
    Stored s(dtype, input);
    Stored c(traits(dtype).real, input);
    call(name + "_v2", blas_handle_, 1, x.data(), 1, y.data(), 1, c.data(), s.data());
    return unless_failed({fetch(x), fetch(y)});
  }
};

}  // namespace

Library open_cusolver(Device device) {
  const auto vendor = std::make_shared<Vendor>(device);
  Library library{fmt::format("cuSOLVER {} and cuBLAS {}, on {}", vendor->version("cusolver"),
                              vendor->version("cublas"), describe(device).description),
                  {}};
  for (const specimens::Dtype dtype : specimens::all_dtypes) {
    const std::string letter(1, static_cast<char>(std::toupper(letter_of(dtype))));
    const auto add = [&](const std::string& prefix, const std::string& name, Task task, auto method,
                         Index largest = INT64_MAX) {
      const std::string symbol = prefix + name;
      const bool found = vendor->find(task == Task::rotation ? symbol + "_v2" : symbol) != nullptr;
      library.routines.push_back(
          {name, task, dtype, name.ends_with("Batched"), largest, found ? "" : symbol,
           [=](const Dense& a, Triangle triangle) { return ((*vendor).*method)(symbol, dtype, a, triangle); }});
    };
    const bool complex = traits(dtype).complex;
    add("cusolverDn", "Xsyevd", Task::eigh, &Vendor::syevd);
    add("cusolverDn", "XsyevBatched", Task::eigh, &Vendor::syevd);
    add("cusolverDn", letter + (complex ? "heevjBatched" : "syevjBatched"), Task::eigh, &Vendor::syevj, 32);
    add("cusolverDn", letter + "geqrf", Task::qr, &Vendor::geqrf);
    add("cublas", letter + "geqrfBatched", Task::qr, &Vendor::geqrf_batched);
    if (complex) add("cublas", letter + "rot", Task::rotation, &Vendor::rot);
    for (const Family* family : families()) {
      for (const auto& each : family->in_cusolver) {
        const auto& [stem, solve, largest_order, prefix] = each;
        const std::string name = stem.starts_with("X") ? stem : letter + each.stem_for(dtype);
        const std::string symbol = prefix + name;
        library.routines.push_back({name, Task::of_family, dtype, stem.ends_with("Batched"), largest_order,
                                    vendor->find(symbol) != nullptr ? "" : symbol,
                                    [=, route = solve](const Dense& a, Triangle triangle) {
                                      return route(*vendor, symbol, dtype, a, triangle);
                                    },
                                    family});
      }
    }
  }
  return library;
}

}  // namespace verla::cli::audit
