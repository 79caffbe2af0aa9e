// A oneMath program that forms Q with geqrf and orgqr, ported line for line. Above each line that changed stands the
// one that it replaces, with `lapack` for oneapi::math::lapack.
#include <cmath>
#include <cstdio>
#include <vector>
// #include <oneapi/math.hpp>
#include <verla/sycl.hpp>
#include <verla/verla.hpp>

int main() try {
  constexpr std::int64_t m = 6;
  constexpr std::int64_t n = 3;
  constexpr std::int64_t lda = m;
  std::vector<float> host(lda * n);
  for (std::int64_t j = 0; j < n; ++j) {
    for (std::int64_t i = 0; i < m; ++i) host[i + j * lda] = std::pow(static_cast<float>(i), static_cast<float>(j));
  }

  sycl::queue queue;
  auto* const a = sycl::malloc_device<float>(lda * n, queue);
  auto* const tau = sycl::malloc_device<float>(n, queue);

  // Only these three lines are new.
  const verla::Queue on = verla::from_sycl(queue);
  const verla::MatrixView<float> matrix{a, m, n, 1, lda};
  const verla::VectorView<float> taus = verla::contiguous(tau, n);

  // geqrf_size = lapack::geqrf_scratchpad_size<float>(queue, m, n, lda);
  const std::size_t geqrf_size = verla::geqrf_scratch_size<float>(on, m, n);
  // orgqr_size = lapack::orgqr_scratchpad_size<float>(queue, m, n, n, lda);
  const std::size_t orgqr_size = verla::ungqr_scratch_size<float>(on, m, n, n);
  const std::size_t size = std::max(geqrf_size, orgqr_size);
  // scratch = sycl::malloc_device<float>(size, queue);
  auto* const scratch = sycl::malloc_device<std::byte>(size, queue);

  const sycl::event copied = queue.copy(host.data(), a, lda * n);
  // factored = lapack::geqrf(queue, m, n, a, lda, tau, scratch, size, {copied});
  const auto factored =
      verla::geqrf(on, matrix, taus, {.after = {verla::from_sycl(copied)}, .scratch = {scratch, size}});
  // formed = lapack::orgqr(queue, m, n, n, a, lda, tau, scratch, size, {factored});
  const auto formed = verla::ungqr<float>(on, matrix, taus, {.after = {factored}, .scratch = {scratch, size}});
  // queue.copy(a, host.data(), lda * n, formed);
  queue.copy(a, host.data(), lda * n, verla::to_sycl(formed)).wait();
  // queue.wait_and_throw();
  on.wait();  // throws if a check failed

  std::printf("Q starts with %.6f %.6f %.6f\n", host[0], host[lda], host[2 * lda]);
  sycl::free(scratch, queue);
  sycl::free(tau, queue);
  sycl::free(a, queue);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
