// Copies, NaN for failed matrices, and the tally of a batch's reports.
#include <algorithm>
#include <cstring>

#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"

namespace verla::detail::cpu {
namespace {

/// The same elements, with strides that count bytes.
MatrixView<std::byte> in_bytes(const RawView& view) {
  MatrixView<std::byte> bytes = view.layout;
  bytes.row_stride *= view.element_size;
  bytes.col_stride *= view.element_size;
  bytes.batch_stride *= view.element_size;
  return bytes;
}

void copy_columns(MatrixView<std::byte> from, MatrixView<std::byte> to, Index size) {
  if (from.row_stride == size && to.row_stride == size) {
    for (Index j = 0; j < to.cols; ++j) std::memmove(&to(0, j), &from(0, j), to.rows * size);
    return;
  }
  const auto copy = [&](auto bytes) {
    for_each_entry(0, to.rows, 0, to.cols, [=](Index i, Index j) { std::memmove(&to(i, j), &from(i, j), bytes); });
  };
  // A constant size turns the call into one move.
  if (size == sizeof(float)) {
    copy(std::integral_constant<std::size_t, sizeof(float)>{});
  } else if (size == sizeof(double)) {
    copy(std::integral_constant<std::size_t, sizeof(double)>{});
  } else if (size == sizeof(Complex<double>)) {
    copy(std::integral_constant<std::size_t, sizeof(Complex<double>)>{});
  } else {
    copy(size);
  }
}

void copy_strided(const Processor& cpu, const CopyStrided& job) {
  const Index size = job.to.element_size;
  const bool by_rows = job.to.layout.col_stride == 1 && job.to.layout.cols > 1;
  const auto from = by_rows ? in_bytes(job.from).transposed() : in_bytes(job.from);
  const auto to = by_rows ? in_bytes(job.to).transposed() : in_bytes(job.to);
  const auto copy = [&](Index b, Index first, Index width) {
    copy_columns(from.member(b).columns(first, width), to.member(b).columns(first, width), size);
  };
  cpu.threads.for_each_run(to.count, to.cols, tile_order, cost(to.rows), copy);
}

template <class T>
void copy_real(const Processor& cpu, const CopyReal<T>& job) {
  const auto copy = [&](Index b, Index first, Index width) {
    const auto from = job.from.member(b);
    const auto to = job.to.member(b);
    for_each_entry(0, to.rows, first, width, [=](Index i, Index j) { to(i, j) = make_scalar<T>(from(i, j)); });
  };
  cpu.threads.for_each_run(job.to.count, job.to.cols, tile_order, cost(job.to.rows, cycles_per_entry), copy);
}

template <class T>
void poison_failures(const Processor& /*cpu*/, const PoisonFailures<T>& job) {
  for (Index b = 0; b < job.output.count; ++b) {
    if (!succeeded(job.reports[b].status)) fill(job.output.member(b), not_a_number<T>());
  }
}

void tally_reports(const Processor& /*cpu*/, const TallyReports& job) {
  Tally tally = *job.tally;
  for (Index b = 0; b < job.count; ++b) {
    const Status status = job.reports[b].status;
    if (succeeded(status)) {
      ++tally.successes;
    } else {
      tally.first_failure = greater(tally.first_failure, Tally::failure_key(b, job.reports[b]));
    }
  }
  *job.tally = tally;
}

}  // namespace

void provide_data_movement(Stream& stream) {
  provide<CopyStrided, copy_strided>(stream);
  provide<TallyReports, tally_reports>(stream);
  for_each_scalar([&]<class T>() {
    if constexpr (is_complex<T>) provide<CopyReal<T>, copy_real<T>>(stream);
    provide<PoisonFailures<T>, poison_failures<T>>(stream);
  });
}

}  // namespace verla::detail::cpu
