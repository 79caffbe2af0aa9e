// The whole multishift QR algorithm in one launch, since only the device knows how many windows it takes.
//
// The first group of a matrix works in each window. The others wait for its U, and multiply their shares of H and Q by
// it. A group that is alone does both.
#include "backends/gpu/beacon.hpp"
#include "eig/gpu/whole_group.hpp"
#include "eig/jobs.hpp"
#include "eig/multishift.hpp"

namespace verla::detail::gpu {
namespace {

/// Multiplies lines by U: the rows of Q and of H above the window, and the columns of H beside it, as adjoint rows.
/// A tile has a line for each lane, and a warp forms four entries of each at a time.
template <class T>
class WindowProduct {
 public:
  static constexpr int run = 4;
  static constexpr int pitch = warp_size + 1;

  static constexpr int padded(int size) { return (size + run - 1) / run * run; }
  static constexpr int bytes_for(int edge) { return edge * (padded(edge) + pitch) * int{sizeof(T)}; }

  VERLA_DEVICE WindowProduct(const WholeGroup& crew, QrWindow window, std::byte* memory)
      : crew_(crew),
        window_(window),
        runs_(padded(window.size) / run),
        u_(reinterpret_cast<Entries*>(memory)),
        tile_(reinterpret_cast<T*>(u_ + window.size * runs_)) {}

  /// Takes tiles `own`, `own + shares`, and so on. The barriers fill and free the tile.
  VERLA_DEVICE void apply(const ByColumns<T, Index>& h, const ByColumns<T, Index>& q,
                          const ByColumns<T, Index>& unitary, int order, int own, int shares) const {
    const int first = window_.first;
    const int end = first + window_.size;
    const int beside = tiles_in(order - end);
    const int above = tiles_in(first);
    for (int tile = own; tile < beside + above + tiles_in(order); tile += shares) {
      const bool is_beside = tile < beside;
      const bool is_above = !is_beside && tile < beside + above;
      const int start = warp_size * (is_beside ? tile : is_above ? tile - beside : tile - beside - above);
      const ByColumns<T, Index> part = is_beside ? h.from(first, end + start) : (is_above ? h : q).from(start, first);
      const int lines = lesser(warp_size, (is_beside ? order - end : is_above ? first : order) - start);
      if (tile == own) load_unitary(unitary);
      load_tile(part, lines, is_beside);
      crew_.sync();
      multiply(part, lines, is_beside);
      crew_.sync();
    }
  }

 private:
  struct alignas(16) Entries {
    T at[run];
  };

  VERLA_DEVICE static int tiles_in(int lines) { return (lines + warp_size - 1) / warp_size; }

  VERLA_DEVICE void load_unitary(const ByColumns<T, Index>& unitary) const {
    each_entry(crew_, window_.size, runs_, [&](int k, int r) {
      Entries entries;
      VERLA_UNROLL
      for (int e = 0; e < run; ++e) entries.at[e] = run * r + e < window_.size ? unitary(k, run * r + e) : T{};
      u_[r * window_.size + k] = entries;
    });
  }

  VERLA_DEVICE void load_tile(const ByColumns<T, Index>& part, int lines, bool is_beside) const {
    if (is_beside)
      return each_entry(crew_, window_.size, lines,
                        [&](int k, int line) { tile_[k * pitch + line] = conjugate(part(k, line)); });
    each_entry(crew_, lines, window_.size, [&](int line, int k) { tile_[k * pitch + line] = part(line, k); });
  }

  VERLA_DEVICE void multiply(const ByColumns<T, Index>& part, int lines, bool is_beside) const {
    each_entry(crew_, lines, runs_, [&](int line, int r) {
      const Entries* const factors = u_ + r * window_.size;
      T sums[run] = {};
      for (int k = 0; k < window_.size; ++k) {
        const T entry = tile_[k * pitch + line];
        const Entries factor = factors[k];
        VERLA_UNROLL
        for (int e = 0; e < run; ++e) sums[e] = add_product(sums[e], entry, factor.at[e]);
      }
      VERLA_UNROLL
      for (int e = 0; e < run; ++e) {
        const int j = run * r + e;
        if (j < window_.size) (is_beside ? part(j, line) : part(line, j)) = conjugate_if(is_beside, sums[e]);
      }
    });
  }

  WholeGroup crew_;
  QrWindow window_;
  int runs_;
  Entries* u_;
  T* tile_;
};

template <class T>
struct IterationKernel {
  static constexpr int threads = most_crew_threads;
  static constexpr int mail_words = Beacon::words + 1;  // and the window

  IterateToSchur<T> job;
  int groups;
  int width;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    const Index b = group.index() / groups;
    const auto own = static_cast<int>(group.index() % groups);
    if (job.state.skips(b)) return;
    const WholeGroup crew{group, width, shared};
    std::byte* const memory = shared + group_crew_bytes;
    const ByColumns<T, Index> h = square_of(job.state.t, b);
    const ByColumns<T, Index> unitary = square_of(job.unitary, b);
    Multishift<T> iteration(h, job.state.size(), job.sizes, memory);
    for (std::uint32_t round = 1;; ++round) {
      QrWindow window{0, 0};
      if (own == 0) window = iteration.advance(crew, unitary);
      if (groups > 1) window = hand_out(crew, b, own, round, window);
      if (window.size == 0) break;
      if (own > 0 || groups == 1) {
        WindowProduct<T>(crew, window, memory + Multishift<T>::kept_bytes(job.sizes))
            .apply(h, square_of(job.state.q, b), unitary, job.state.size(), greater(own - 1, 0),
                   greater(groups - 1, 1));
      }
      if (groups > 1) report_back(crew, b, own, round);
    }
    if (own == 0 && group.thread() == 0) job.state.progress[b].has_form = iteration.has_converged() ? 1 : 0;
  }

 private:
  [[nodiscard]] VERLA_DEVICE std::uint64_t* mail(Index b, int of) const {
    return job.mail.data + mail_words * (b * groups + of);
  }

  [[nodiscard]] VERLA_DEVICE QrWindow hand_out(const WholeGroup& crew, Index b, int own, std::uint32_t round,
                                               QrWindow window) const {
    std::uint64_t* const box = mail(b, 0);
    if (crew.lane() == 0 && own == 0) {
      box[Beacon::words] = same_bits<std::uint64_t>(window);
      Beacon{box}.show(round);
    }
    if (crew.lane() == 0 && own > 0) Beacon{box}.wait_for(round);
    crew.sync();
    return own == 0 ? window : same_bits<QrWindow>(box[Beacon::words]);
  }

  VERLA_DEVICE void report_back(const WholeGroup& crew, Index b, int own, std::uint32_t round) const {
    crew.sync();
    if (own > 0 && crew.lane() == 0) Beacon{mail(b, own)}.show(round);
    if (own == 0) each(crew, 1, groups, [&](int other) { Beacon{mail(b, other)}.wait_for(round); });
    crew.sync();
  }
};

template <class T>
void iterate_to_schur(Stream& stream, const IterateToSchur<T>& job) {
  using Kernel = IterationKernel<T>;
  const Index count = job.state.t.count;
  const Index most_tiles = 2 * divide_up(job.state.t.rows, warp_size) + 1;
  const Index offered = lesser(job.mail.size / Kernel::mail_words / count, most_tiles + 1);
  const auto groups = static_cast<int>(offered > 2 ? offered : 1);
  const int width = crew_threads(stream, Index{job.sizes.bulges} * warp_size);
  const int bytes = greater(Multishift<T>::bytes_for(job.sizes),
                            Multishift<T>::kept_bytes(job.sizes) + WindowProduct<T>::bytes_for(job.sizes.edge()));
  const GroupSize size{width, group_crew_bytes + bytes};
  if (groups == 1) return launch(stream, count, size, Kernel{job, groups, width});
  stream.zero_bytes(job.mail.data, job.mail.size * Index{sizeof(std::uint64_t)});
  launch_together(stream, groups * count, size, Kernel{job, groups, width});
}

}  // namespace

void provide_schur_iteration(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(iterate_to_schur<T>); });
}

}  // namespace verla::detail::gpu
