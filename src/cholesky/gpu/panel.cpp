// A whole panel of Cholesky's method in one kernel, whose groups wait for the blocks that they need.
#include "cholesky/panel.hpp"
#include "backends/gpu/tasks.hpp"
#include "cholesky/gpu/strip_product.hpp"
#include "cholesky/tuning.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::gpu {
namespace {

/// A group owns one strip of columns in one band of rows, and a thread holds its row of that in registers. It takes
/// each earlier strip out as soon as its own band and the diagonal's have finished it, so only the last is ever waited
/// for. Then the warp on the diagonal factors its square, and the others divide by that. Groups draw their blocks strip
/// by strip, so all that one waits for has started. The barriers hand over the square in shared memory, and free it.
template <class T, bool OnTensorCores>
struct PanelBlocks {
  using R = Real<T>;
  static constexpr int width = sizeof(T) <= 8 ? 32 : 16;
  static constexpr int threads = cholesky_band_rows;
  static constexpr int resident_groups = sizeof(T) == 4 ? 5 : OnTensorCores ? 2 : 3;
  static constexpr int chunk = 8;  ///< The other warps follow the diagonal's by so many columns.
  struct Shared {
    SharedLine<width, T> square[width];  ///< By columns, conjugated.
    SharedLine<OnTensorCores ? threads : 0, T> block[width];
    alignas(16) std::byte roots[width * sizeof(SquareRoot<R>)];
    unsigned member;
    int band;
    int left;
    unsigned counts[2];
  };

  /// A group's block, and a thread's row of it.
  struct Block {
    Index member;
    MatrixView<T> a;
    int band;
    int left;
    int size;
    int i;
    bool present;

    /// Calls visit(j, present, entry) along the row, above the diagonal too.
    template <class Visit>
    VERLA_DEVICE void along_row(Visit visit) const {
      if (present) for_marked<width>(bits_before<width>(size), &a(i, left), a.col_stride, visit);
    }
  };

  FactorCholeskyPanel<T> job;
  Index first_block = -1;  ///< Unless it is negative, the blocks go by the groups' numbers, from this one on.

  [[nodiscard]] VERLA_INLINE int bands() const { return static_cast<int>(divide_up(job.a.rows, threads)); }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    if (group.thread() == 0) draw(group, shared);
    group.sync();
    T row[width] = {};
    drawn(group, shared).along_row([&](int j, bool present, const T* entry) { row[j] = present ? *entry : T{}; });
    if constexpr (OnTensorCores) {
      subtract_by_tiles(group, shared, drawn(group, shared), row);
    } else {
      subtract_by_rows(group, shared, drawn(group, shared), row);
    }
    const Block own = drawn(group, shared);
    const bool on_diagonal = own.band == own.left / threads;
    // Through a shuffle, so that the compiler knows that a warp stays together.
    const bool factors = group.shuffle(own.i / warp_size, 0) == own.left / warp_size;
    if (!on_diagonal) fetch_factored_square(group, shared, own);
    R pivot = group.shuffle(real_part(row[0]), own.left % warp_size);
    for_each_from<width / chunk>(0, [&](int part) {
      if (part * chunk >= own.size) return;
      if (factors) factor_columns(group, shared, own, row, part * chunk, pivot);
      if (on_diagonal) group.sync();
      if (own.present && !factors) divide_columns(shared, row, part * chunk);
    });
    own.along_row([&](int j, bool present, T* entry) {
      if (present) *entry = row[j];
    });
    group.sync();
    if (group.thread() == 0) publish(progress(own, own.band), job.first + own.left + own.size);
  }

 private:
  template <class Visit>
  VERLA_DEVICE static void each(Visit visit) {
    for_each_from<width>(0, visit);
  }

  VERLA_DEVICE static SquareRoot<R>* roots(Shared& shared) { return reinterpret_cast<SquareRoot<R>*>(shared.roots); }

  [[nodiscard]] VERLA_DEVICE std::uint32_t* progress(const Block& own, int band) const {
    return &job.progress.member(own.member)[Index{band} * cholesky_progress_stride];
  }

  VERLA_DEVICE void draw(const Group& group, Shared& shared) const {
    const auto count = static_cast<unsigned>(job.a.count);
    const unsigned ticket = first_block < 0 ? take_ticket(job.tickets) : first_block * count + group.index();
    int left = 0;
    auto band = static_cast<int>(ticket / count);
    for (; band >= bands(); left += width) band -= bands() - (left + width) / threads;
    shared.member = ticket % count;
    shared.band = band;
    shared.left = left;
  }

  /// Each phase asks again, so that what it works out takes no registers in the others.
  VERLA_DEVICE Block drawn(const Group& group, const Shared& shared) const {
    const int i = shared.band * threads + group.thread();
    const auto size = static_cast<int>(lesser<Index>(width, job.a.cols - shared.left));
    return {shared.member,
            job.a.member(shared.member),
            shared.band,
            shared.left,
            size,
            i,
            shared.left <= i && i < job.a.rows};
  }

  /// Returns how many columns the diagonal's band and this one have finished, once that is at least `columns`.
  VERLA_DEVICE int wait_for(const Group& group, Shared& shared, const Block& own, int band, int columns) const {
    if (lane_of(group) == 0 && warp_of(group) < 2)
      shared.counts[warp_of(group)] =
          await(progress(own, warp_of(group) == 0 ? own.left / threads : band), job.first + columns);
    group.sync();
    const auto finished = static_cast<int>(lesser(shared.counts[0], shared.counts[1]) - job.first);
    group.sync();
    return finished;
  }

  VERLA_DEVICE void subtract_by_rows(const Group& group, Shared& shared, const Block& own, T (&row)[width]) const {
    int finished = 0;
    VERLA_ROLLED
    for (int earlier = 0; earlier < own.left; earlier += width) {
      if (earlier >= finished) finished = wait_for(group, shared, own, own.band, earlier + width);
      T entries[width];
      each([&](int k) { entries[k] = own.a(own.present ? own.i : own.left, earlier + k); });
      load_square(group, shared, own.a.block(own.left, earlier, own.size, width));
      if (own.present)
        each([&](int k) { each([&](int j) { row[j] = add_product(row[j], -entries[k], shared.square[k].at[j]); }); });
      group.sync();
    }
  }

  /// Meanwhile the block waits in shared memory, of which each warp has its own rows.
  VERLA_DEVICE void subtract_by_tiles(const Group& group, Shared& shared, const Block& own, T (&row)[width]) const {
    const int first_thread = warp_of(group) * warp_size;
    const int top = own.band * threads + first_thread;
    const bool idle = top < own.left || top >= own.a.rows;
    each([&](int j) { shared.block[j].at[group.thread()] = row[j]; });
    StripProduct product(group, own.a, top, own.left);
    int finished = 0;
    VERLA_ROLLED
    for (int done = 0; done < own.left;) {
      if (done >= finished) finished = wait_for(group, shared, own, own.band, done + width);
      if (!idle) product.add(done);
      done += StripProduct::columns_at_once;
      if (done % StripProduct::most_terms == 0 || done == own.left)
        product.subtract_from([&](int i, int j) -> T& { return shared.block[j].at[first_thread + i]; });
    }
    group.sync_warp();
    each([&](int j) { row[j] = shared.block[j].at[group.thread()]; });
  }

  VERLA_DEVICE static void load_square(const Group& group, Shared& shared, MatrixView<const T> from) {
    const int j = group.thread() % width;
    VERLA_UNROLL
    for (int round = 0; round < width * width / threads; ++round) {
      const int k = round * (threads / width) + group.thread() / width;
      shared.square[k].at[j] = j < from.rows && k < from.cols ? conjugate(from(j, k)) : T{};
    }
    group.sync();
  }

  VERLA_DEVICE void fetch_factored_square(const Group& group, Shared& shared, const Block& own) const {
    wait_for(group, shared, own, own.left / threads, own.left + own.size);
    load_square(group, shared, own.a.block(own.left, own.left, own.size, own.size));
    if (const int j = group.thread(); j < width) {
      const R root = j < own.size ? real_part(shared.square[j].at[j]) : R{1};
      roots(shared)[j] = {root, 1 / root};
    }
    group.sync();
  }

  VERLA_DEVICE static void subtract_column(const Shared& shared, T (&row)[width], int j) {
    for_each_from<width>(j + 1, [&](int k) { row[k] = add_product(row[k], -row[j], shared.square[j].at[k]); });
  }

  /// The next pivot needs only its own row, so it is on its way before the column is published. There is no branch, so
  /// that the columns overlap: those beyond the strip are worked on too, and never used.
  VERLA_DEVICE void factor_columns(const Group& group, Shared& shared, const Block& own, T (&row)[width], int first,
                                   R& pivot) const {
    const int corner = own.left % warp_size;
    const int place = lane_of(group) - corner;
    int breakdown = width;
    for_each_from<chunk>(0, [&](int k) {
      const int j = first + k;
      breakdown = lesser(breakdown, pivot >= smallest_normal<R> ? width : j);
      const SquareRoot<R> root(pivot);
      const T below = divide_by_root(row[j], root);
      if (j + 1 < width)
        pivot = group.shuffle(real_part(row[(j + 1) % width]) - squared_modulus(below), corner + j + 1);
      row[j] = place > j ? below : make_scalar<T>(place == j ? root.value : R{0});
      if (width == warp_size || (0 <= place && place < width)) shared.square[j].at[place] = conjugate(below);
      if (place == j) roots(shared)[j] = root;
      group.sync_warp();
      subtract_column(shared, row, j);
    });
    if (breakdown < own.size && place == 0 && job.breakdowns[own.member] == 0)
      job.breakdowns[own.member] = job.first + own.left + breakdown + 1;
  }

  VERLA_DEVICE static void divide_columns(Shared& shared, T (&row)[width], int first) {
    for_each_from<chunk>(0, [&](int k) {
      row[first + k] = divide_by_root(row[first + k], roots(shared)[first + k]);
      subtract_column(shared, row, first + k);
    });
  }
};

/// Where groups may not wait, each launch has only blocks whose needs are met.
template <class Kernel, class T>
void launch_blocks(Stream& stream, const FactorCholeskyPanel<T>& job) {
  Index blocks = 0;
  for (Index left = 0; left < job.a.cols; left += Kernel::width) {
    const Index below = Kernel{job}.bands() - left / Kernel::threads - 1;
    if (!stream.tuning.groups_wait) launch(stream, job.a.count, Kernel{job, blocks});
    if (!stream.tuning.groups_wait && below > 0) launch(stream, below * job.a.count, Kernel{job, blocks + 1});
    blocks += below + 1;
  }
  if (stream.tuning.groups_wait) launch(stream, blocks * job.a.count, Kernel{job});
}

template <class T>
void factor_panel_blocks(Stream& stream, const FactorCholeskyPanel<T>& job) {
  if constexpr (std::is_same_v<T, double>) {
    if (stream.tuning.of<CholeskyTuning>().tensor_cores && StripProduct::suits(job.a))
      return launch_blocks<PanelBlocks<T, true>>(stream, job);
  }
  launch_blocks<PanelBlocks<T, false>>(stream, job);
}

}  // namespace

void provide_cholesky_panel(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(factor_panel_blocks<T>); });
}

}  // namespace verla::detail::gpu
