// A whole panel of Cholesky's method in one kernel, whose groups wait for the blocks that they need.
#include "cholesky/panel.hpp"
#include "backends/gpu/team_rows.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::gpu {
namespace {

/// A group owns one strip of columns in one band of rows, and a thread holds its row of that in registers. It takes
/// each earlier strip out as soon as its own band and the diagonal's have finished it, so only the last is ever waited
/// for. Then the warp on the diagonal factors its square, and the others divide by that. Groups draw their blocks strip
/// by strip, so all that one waits for has started. The barriers hand over the square in shared memory, and free it.
template <class T>
struct PanelBlocks {
  using R = Real<T>;
  static constexpr int width = sizeof(T) <= 8 ? 32 : 16;
  static constexpr int threads = cholesky_band_rows;
  static constexpr int resident_groups = sizeof(T) == 4 ? 5 : 3;
  struct Shared {
    SharedLine<width, T> square[width];  ///< By columns, conjugated.
    alignas(16) std::byte roots[width * sizeof(SquareRoot<R>)];
    unsigned ticket;
  };

  FactorCholeskyPanel<T> job;
  Index first_block = -1;  ///< Unless it is negative, the blocks go by the groups' numbers, from this one on.

  [[nodiscard]] VERLA_INLINE int bands() const { return static_cast<int>(divide_up(job.a.rows, threads)); }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    if (group.thread() == 0)
      shared.ticket = first_block < 0 ? take_ticket(job.tickets) : first_block * job.a.count + group.index();
    group.sync();
    const auto count = static_cast<unsigned>(job.a.count);
    const Index b = shared.ticket % count;
    int left = 0;
    auto band = static_cast<int>(shared.ticket / count);
    for (; band >= bands(); left += width) band -= bands() - (left + width) / threads;

    const MatrixView<T> a = job.a.member(b);
    std::uint32_t* const progress = job.progress.member(b).data;
    const auto wait_for = [&](int columns, int own_band) {
      if (group.thread() == 0) await(progress + left / threads, job.first + columns);
      if (group.thread() == warp_size) await(progress + own_band, job.first + columns);
      group.sync();
    };
    const auto size = static_cast<int>(lesser<Index>(width, a.cols - left));
    const int i = band * threads + group.thread();
    const bool present = left <= i && i < a.rows;
    const VectorView<T> own = a.transposed().column(present ? i : left);
    T row[width];
    each([&](int j) { row[j] = present && j < size && left + j <= i ? own[left + j] : T{}; });

    VERLA_ROLLED
    for (int earlier = 0; earlier < left; earlier += width) {
      wait_for(earlier + width, band);
      T entries[width];
      each([&](int k) { entries[k] = own[earlier + k]; });
      load_square(group, shared, a.block(left, earlier, size, width));
      if (!present) continue;
      each([&](int k) { each([&](int j) { row[j] = add_product(row[j], -entries[k], shared.square[k].at[j]); }); });
    }

    const bool in_first_warp = i / warp_size == left / warp_size;
    if (band == left / threads) {
      group.sync();
      if (in_first_warp) factor_square(group, shared, row, b, left, size);
      group.sync();
    } else {
      wait_for(left + size, left / threads);
      if (const int j = group.thread(); j < size) {
        const R root = real_part(a(left + j, left + j));
        roots(shared)[j] = {root, 1 / root};
      }
      load_square(group, shared, a.block(left, left, size, size));
    }
    if (present && !in_first_warp) divide(shared, row, size);
    each([&](int j) {
      if (present && j < size && left + j <= i) own[left + j] = row[j];
    });
    group.sync();
    if (group.thread() == 0) publish(progress + band, job.first + left + size);
  }

 private:
  template <class Visit>
  VERLA_DEVICE static void each(Visit visit) {
    for_entries<width>(0, width, visit);
  }

  VERLA_DEVICE static SquareRoot<R>* roots(Shared& shared) { return reinterpret_cast<SquareRoot<R>*>(shared.roots); }

  VERLA_DEVICE static void load_square(const Group& group, Shared& shared, MatrixView<const T> from) {
    const int j = group.thread() % width;
    VERLA_UNROLL
    for (int round = 0; round < width * width / threads; ++round) {
      const int k = round * (threads / width) + group.thread() / width;
      shared.square[k].at[j] = j < from.rows && k < from.cols ? conjugate(from(j, k)) : T{};
    }
    group.sync();
  }

  VERLA_DEVICE static void subtract_column(const Shared& shared, T (&row)[width], int j, int first) {
    each([&](int k) {
      if (k >= first) row[k] = add_product(row[k], -row[j], shared.square[j].at[k]);
    });
  }

  /// The next pivot needs only its own row, so it is on its way before the column is published.
  VERLA_DEVICE void factor_square(const Group& group, Shared& shared, T (&row)[width], Index b, int left,
                                  int size) const {
    const int corner = left % warp_size;
    const int place = lane_of(group) - corner;
    int breakdown = -1;
    R pivot = group.shuffle(real_part(row[0]), corner);
    each([&](int j) {
      if (j >= size) return;
      if (breakdown < 0 && !(pivot > 0)) breakdown = j;
      const SquareRoot<R> root(pivot);
      row[j] = place == j ? make_scalar<T>(root.value) : divide_by_root(row[j], root);
      if (j + 1 < width)
        pivot = group.shuffle(real_part(row[(j + 1) % width]) - squared_modulus(row[j]), corner + j + 1);
      if (0 <= place && place < width) shared.square[j].at[place] = conjugate(row[j]);
      if (place == j) roots(shared)[j] = root;
      group.sync_warp();
      subtract_column(shared, row, j, j + 1);
    });
    if (breakdown >= 0 && place == 0 && job.breakdowns[b] == 0) job.breakdowns[b] = job.first + left + breakdown + 1;
  }

  VERLA_DEVICE static void divide(Shared& shared, T (&row)[width], int size) {
    each([&](int j) {
      if (j >= size) return;
      row[j] = divide_by_root(row[j], roots(shared)[j]);
      subtract_column(shared, row, j, j + 1);
    });
  }
};

/// Where groups may not wait, each launch has only blocks whose needs are met.
template <class T>
void factor_panel_blocks(Stream& stream, const FactorCholeskyPanel<T>& job) {
  using Kernel = PanelBlocks<T>;
  Index blocks = 0;
  for (Index left = 0; left < job.a.cols; left += Kernel::width) {
    const Index below = Kernel{job}.bands() - left / Kernel::threads - 1;
    if (!stream.tuning.groups_wait) launch(stream, job.a.count, Kernel{job, blocks});
    if (!stream.tuning.groups_wait && below > 0) launch(stream, below * job.a.count, Kernel{job, blocks + 1});
    blocks += below + 1;
  }
  if (stream.tuning.groups_wait) launch(stream, blocks * job.a.count, Kernel{job});
}

}  // namespace

void provide_cholesky_panel(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(factor_panel_blocks<T>); });
}

}  // namespace verla::detail::gpu
