// Reduces many columns in one kernel, with each matrix dealt out column by column to the shared memory of its groups.
//
// Step j finds the matrix without the update A −= v·wᴴ + w·vᴴ of step j − 1. For each of its columns a group has sent
// that entry of y = A·v and, from its row j, that of column j. So with one exchange every group works out w, column j
// and its reflector for itself. In one pass it updates its own columns and takes their products with column j.
#include "backends/gpu/mail.hpp"
#include "numerics/reflector.hpp"
#include "tridiagonal/spread.hpp"

namespace verla::detail::gpu {
namespace {

/// Rows and columns count from the job's first. A thread owns rows of the vectors, and a warp a tile of columns.
template <class T>
class SpreadMatrix {
 public:
  using R = Real<T>;
  using Layout = SpreadLayout<T>;

  VERLA_DEVICE SpreadMatrix(const Group& group, std::byte* shared, const ReduceSpread<T>& job)
      : group_(group),
        job_(job),
        groups_(static_cast<int>(job.plan.groups)),
        b_(static_cast<int>(group.index()) / groups_),
        own_(static_cast<int>(group.index()) % groups_),
        m_(static_cast<int>(job.matrix.rows - job.first)),
        layout_(m_, groups_),
        columns_((m_ - own_ + groups_ - 1) / groups_),
        notes_(*reinterpret_cast<Notes*>(shared)),
        v_(reinterpret_cast<T*>(shared) + Layout::notes),
        w_(v_ + layout_.pitch),
        x_(w_ + layout_.pitch),
        a_(x_ + layout_.pitch),
        sums_(a_ + layout_.columns * layout_.pitch) {}

  /// The barriers publish, in turn: v; y and vᴴ·y; w and column j; the products and the reflector.
  VERLA_DEVICE void reduce() {
    const auto width = static_cast<int>(job_.plan.width);
    load();
    group_.sync();
    for (int k = group_.thread(); k < columns_; k += threads) box(0, column_of(k)).send({{}, conjugate(entry(0, k))});
    for (int j = 0, next_own = own_;; ++j) {
      const bool owns = j == next_own && j < width;
      if (owns) next_own += groups_;
      live_ += owns ? 1 : 0;
      group_.sync();
      receive(j);
      group_.sync();
      finish_update(j, j < width, owns);
      group_.sync();
      if (warp_of(group_) == workers) {
        if (j < width) reflect(j, owns);
      } else {
        pass(j);
      }
      group_.sync();
      if (j == width) return store(j);
      send(j, owns);
    }
  }

 private:
  static constexpr int threads = Layout::threads;
  static constexpr int warps = threads / warp_size;
  static constexpr int workers = warps - 1;  // the last finds the reflector meanwhile
  static constexpr int run = Layout::run;
  static constexpr int tile = sizeof(T) <= 8 ? 8 : 4;
  static constexpr int burst = 4;
  static constexpr int depth = sizeof(T) <= 8 ? 2 : 1;

  struct Notes {
    R forms[warps];
    R squares[warps];
    T y_head;
    T x_head;
    Reflector<T> reflector;
  };
  static_assert(sizeof(Notes) <= Layout::notes * sizeof(T) && workers * tile <= Layout::sums);

  struct Letter {
    T y;
    T x;
  };

  struct alignas(16) Run {
    T at[run];
  };

  [[nodiscard]] VERLA_DEVICE int column_of(int k) const { return own_ + k * groups_; }
  [[nodiscard]] VERLA_DEVICE T& entry(int i, int k) const { return a_[i + k * layout_.pitch]; }
  [[nodiscard]] VERLA_DEVICE T* stored(int col) const { return &job_.matrix.member(b_)(job_.first, job_.first + col); }

  /// Stamps rise from one job to the next.
  [[nodiscard]] VERLA_DEVICE Mailbox<Letter> box(int j, int i) const {
    return {job_.mail.member(b_).data + (j % 2 * Mailbox<Letter>::words * m_ + i), m_,
            static_cast<std::uint32_t>(2 * job_.first + j + 1)};
  }

  /// A tile's rows are shared among warps if there are few tiles.
  [[nodiscard]] VERLA_DEVICE int tiles() const { return (columns_ - live_ + tile - 1) / tile; }
  [[nodiscard]] VERLA_DEVICE int shares() const { return tiles() == 1 ? workers : greater(1, workers / tiles()); }

  VERLA_DEVICE void load() const {
    for (int i = group_.thread(); i < layout_.pitch; i += threads) {
      v_[i] = w_[i] = x_[i] = T{};
      for (int first = 0; first < columns_; first += tile) {
        T loaded[tile];
        VERLA_UNROLL
        for (int k = 0; k < tile; ++k)
          loaded[k] = i < m_ && first + k < columns_ ? stored(column_of(first + k))[i] : T{};
        VERLA_UNROLL
        for (int k = 0; k < tile; ++k) {
          if (first + k < columns_) entry(i, first + k) = loaded[k];
        }
      }
    }
  }

  VERLA_DEVICE void store(int j) const {
    for (int k = live_; k < columns_; ++k) {
      for (int i = j + group_.thread(); i < m_; i += threads) stored(column_of(k))[i] = entry(i, k);
    }
  }

  VERLA_DEVICE void receive(int j) const {
    R form = 0;
    for (int top = j + group_.thread(); top < m_; top += depth * threads) {
      Letter letters[depth];
      for (bool all = false; !all;) {
        all = true;
        VERLA_UNROLL
        for (int d = 0; d < depth; ++d) {
          if (top + d * threads < m_) all &= box(j, top + d * threads).look(letters[d]);
        }
      }
      VERLA_UNROLL
      for (int d = 0; d < depth; ++d) {
        const int i = top + d * threads;
        if (i >= m_) continue;
        form += real_part(conjugate(v_[i]) * letters[d].y);
        w_[i] = letters[d].y;
        x_[i] = letters[d].x;
        if (i == j) notes_.y_head = letters[d].y;
      }
    }
    form = warp_sum(group_, form);
    if (lane_of(group_) == 0) notes_.forms[warp_of(group_)] = form;
  }

  VERLA_DEVICE static R total(const R (&of_warps)[warps]) {
    R sums[4] = {};
    VERLA_UNROLL
    for (int warp = 0; warp < warps; ++warp) sums[warp % 4] += of_warps[warp];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  /// w = τ·y − ½·|τ|²·(vᴴ·y)·v, and the tail of column j. A row that is done becomes zero in all three vectors.
  VERLA_DEVICE void finish_update(int j, bool reflects, bool owns) const {
    const R correction = squared_modulus(tau_) * total(notes_.forms) / 2;
    const T w_head = tau_ * notes_.y_head - make_scalar<T>(correction);
    R squares = 0;
    for (int i = j + group_.thread(); i < m_; i += threads) {
      const T w = tau_ * w_[i] - correction * v_[i];
      const T x = add_product(x_[i] - w, -v_[i], conjugate(w_head));
      const bool done = reflects && i == j;
      w_[i] = done ? T{} : w;
      x_[i] = i > j + 1 ? x : T{};
      squares += i > j + 1 ? squared_modulus(x) : R{0};
      if (done) v_[i] = T{};
      if (i == j + 1) notes_.x_head = x;
      if (i == j && owns) job_.tridiagonal.diagonal.member(b_)[job_.first + j] = real_part(x);
    }
    squares = warp_sum(group_, squares);
    if (lane_of(group_) == 0) notes_.squares[warp_of(group_)] = squares;
  }

  VERLA_DEVICE void reflect(int j, bool owns) const {
    if (lane_of(group_) != 0) return;
    const Reflector<T> reflector = notes_.reflector = make_reflector(notes_.x_head, total(notes_.squares));
    if (!owns) return;
    job_.tridiagonal.off_diagonal.member(b_)[job_.first + j] = reflector.beta;
    job_.tau.member(b_)[job_.first + j] = reflector.tau;
  }

  VERLA_DEVICE void pass(int j) const {
    const int sharing = shares();
    const int share = warp_of(group_) % sharing;
    const int top = j / run + share * warp_size + lane_of(group_);
    for (int left = live_ + warp_of(group_) / sharing * tile; left < columns_; left += workers * tile) {
      T dots[8] = {};
      if (left + tile <= columns_) {
        pass_tile(left, tile, top, sharing * warp_size, dots);
      } else {
        pass_tile(left, columns_ - left, top, sharing * warp_size, dots);
      }
      const T dot = warp_sums(group_, dots);
      const int k = lane_of(group_) / 4;
      if (lane_of(group_) % 4 == 0 && k < lesser(int{tile}, columns_ - left))
        sums_[share * (columns_ - live_) + left - live_ + k] = dot;
    }
  }

  VERLA_DEVICE void pass_tile(int left, int count, int top, int step, T (&dots)[8]) const {
    const int runs = layout_.pitch / run;
    T vs[tile];
    T ws[tile];
    VERLA_UNROLL
    for (int k = 0; k < tile; ++k) {
      const int col = column_of(left + lesser(k, count - 1));
      vs[k] = -conjugate(v_[col]);
      ws[k] = -conjugate(w_[col]);
    }
    VERLA_ROLLED
    for (int at = top; at < runs; at += step) {
      Run* const entries = reinterpret_cast<Run*>(&entry(0, left)) + at;
      const Run v = reinterpret_cast<const Run*>(v_)[at];
      const Run w = reinterpret_cast<const Run*>(w_)[at];
      const Run x = reinterpret_cast<const Run*>(x_)[at];
      Run a[tile];
      VERLA_UNROLL
      for (int k = 0; k < tile; ++k) {
        VERLA_UNROLL
        for (int next = k; next < k + burst && k % burst == 0; ++next)
          a[next] = next < count ? entries[next * runs] : Run{};
        VERLA_UNROLL
        for (int r = 0; r < run; ++r) {
          a[k].at[r] = add_product(add_product(a[k].at[r], v.at[r], ws[k]), w.at[r], vs[k]);
          dots[k] = add_product(dots[k], conjugate(a[k].at[r]), x.at[r]);
        }
        if (k < count) entries[k * runs] = a[k];
      }
    }
  }

  /// Also makes v, which its column's owner stores.
  VERLA_DEVICE void send(int j, bool owns) {
    const Reflector<T> reflector = notes_.reflector;
    const int live = columns_ - live_;
    for (int k = group_.thread(); k < live; k += threads) {
      const int sharing = shares();
      T dots[3] = {};
      VERLA_UNROLL
      for (int share = 0; share < workers; ++share) dots[share % 3] += share < sharing ? sums_[share * live + k] : T{};
      const T head = conjugate(entry(j + 1, live_ + k));
      box(j + 1, column_of(live_ + k))
          .send({add_product(head, reflector.tail_factor, dots[0] + dots[1] + dots[2]), head});
    }
    tau_ = reflector.tau;
    for (int i = j + threads - group_.thread(); i < m_; i += threads) {
      v_[i] = i == j + 1 ? make_scalar<T>(1) : reflector.tail_factor * x_[i];
      if (owns) stored(j)[i] = v_[i];
    }
    for (auto i = static_cast<int>(group_.thread() - job_.first); owns && i <= j; i += threads) stored(j)[i] = T{};
  }

  const Group& group_;
  const ReduceSpread<T>& job_;
  int groups_;
  int b_;
  int own_;
  int m_;
  Layout layout_;
  int columns_;
  int live_ = 0;  // the first of its columns that is not reduced
  T tau_{};
  Notes& notes_;
  T* v_;
  T* w_;
  T* x_;
  T* a_;
  T* sums_;
};

template <class T>
struct SpreadKernel {
  static constexpr int threads = SpreadLayout<T>::threads;
  static constexpr int resident_groups = 1;

  ReduceSpread<T> job;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    SpreadMatrix<T>(group, shared, job).reduce();
  }
};

template <class T>
void reduce_spread(Stream& stream, const ReduceSpread<T>& job) {
  const SpreadLayout<T> layout(job.matrix.rows - job.first, job.plan.groups);
  const GroupSize size{SpreadKernel<T>::threads, static_cast<int>(layout.bytes())};
  for (Index first = 0; first < job.matrix.count; first += job.plan.at_once) {
    const Index count = lesser(job.plan.at_once, job.matrix.count - first);
    const ReduceSpread<T> some{job.matrix.members(first, count),
                               job.first,
                               job.plan,
                               job.tridiagonal.member(first),
                               job.tau.member(first),
                               job.mail.member(first)};
    launch_together(stream, count * job.plan.groups, size, SpreadKernel<T>{some});
  }
}

}  // namespace

void provide_spread_reduction(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(reduce_spread<T>); });
}

}  // namespace verla::detail::gpu
