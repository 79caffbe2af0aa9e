// What a fold of lines computes: how a warp gets the items of its tile, combines them, and stores a line's result.
#pragma once

#include "backends/gpu/work_group.hpp"
#include "sparse/fold_jobs.hpp"

namespace verla::detail::gpu::algebras {

using namespace sparse;

/// One warp's work. Reading past `last` gives that entry again, which only spoils a tail that nobody uses.
struct TileTask {
  const FoldLines& job;
  Index column;
  Index first = 0;
  int last = 0;
};

/// Any operation, map and type, in a Partial. Each lane reads its own strip, which the cache serves.
struct AnyFold {
  using Value = Partial;
  using Stage = NoShared;

  TileTask task;
  Stage* stage = nullptr;

  VERLA_DEVICE void prepare(const Group& /*group*/) const {}

  [[nodiscard]] VERLA_DEVICE Value item(int lane, int i) const {
    return task.job.term(task.first + lesser(lane * strip_length + i, task.last), task.column);
  }

  [[nodiscard]] VERLA_DEVICE Value identity() const { return task.job.results.fold.identity(); }
  [[nodiscard]] VERLA_DEVICE Value combine(const Value& a, const Value& b) const {
    return task.job.results.fold.combine(a, b);
  }
  VERLA_DEVICE static Value shuffle(const Group& group, const Value& x, int lane) {
    return {group.shuffle(x.re, lane), group.shuffle(x.im, lane), group.shuffle(x.n, lane)};
  }
  VERLA_DEVICE void finish(Index segment, const Value& total) const { task.job.finish(segment, task.column, total); }
};

/// A tile in shared memory. Neighbouring lanes load neighbouring entries, with all loads in flight at once, and then
/// each reads its own strip.
template <class Value>
class StagedTile {
 public:
  [[nodiscard]] VERLA_DEVICE Value item(int lane, int i) const { return items_[spaced(lane * strip_length) + i]; }

  /// In a whole tile every address is a constant away from the first.
  template <bool Whole = false, class Load>
  VERLA_DEVICE void fill(int lane, const TileTask& task, Load load) {
    constexpr int batch = sizeof(Value) <= sizeof(double) ? strip_length : strip_length / 2;  // what registers hold
    for (int first = 0; first < strip_length; first += batch) {
      Value items[batch];
      VERLA_UNROLL
      for (int i = 0; i < batch; ++i) {
        const int at = (first + i) * warp_size;
        items[i] = load(Whole ? task.first + lane + at : task.first + lesser(at + lane, task.last));
      }
      VERLA_UNROLL
      for (int i = 0; i < batch; ++i) items_[spaced((first + i) * warp_size) + spaced(lane)] = items[i];
    }
  }

  template <class Load>
  VERLA_DEVICE void fill_any(int lane, const TileTask& task, Load load) {
    if (task.last == tile_length - 1) return fill<true>(lane, task, load);
    fill(lane, task, load);
  }

 private:
  /// A gap after so many items keeps the lanes in different banks, both along a strip and across strips.
  static constexpr int period = sizeof(Value) == sizeof(float) ? warp_size : strip_length;

  VERLA_DEVICE static int spaced(int at) { return at + at / period; }

  Value items_[tile_length + tile_length / period];
};

/// Sums and products in the type's own arithmetic.
template <class T>
struct PlainSum {
  using Value = Summed<T>;
  using Stage = StagedTile<Value>;

  TileTask task;
  Stage* stage = nullptr;

  [[nodiscard]] VERLA_DEVICE Value item(int lane, int i) const { return stage->item(lane, i); }

  template <class Integer>
  VERLA_DEVICE void fill_with_products(int lane) const {
    const auto* const minor = static_cast<const Integer*>(task.job.minor.data);
    const Terms& terms = task.job.terms;
    const auto* const values = static_cast<const T*>(terms.values.data);
    stage->fill(lane, task, [&](Index k) {
      return terms.times_factor(load_once(values + k), load_once(minor + k) - task.job.minor.base, task.column);
    });
  }

  VERLA_DEVICE void prepare(const Group& group) const {
    const Terms& terms = task.job.terms;
    if (!terms.has_factors()) {
      stage->fill_any(lane_of(group), task, [&](Index k) { return terms.plain_value<T>(k); });
    } else if (task.job.minor.wide) {
      fill_with_products<std::int64_t>(lane_of(group));
    } else {
      fill_with_products<std::int32_t>(lane_of(group));
    }
    group.sync_warp();  // publishes the stage
  }

  VERLA_DEVICE static Value identity() { return {}; }
  VERLA_DEVICE static Value combine(Value a, Value b) { return a + b; }
  VERLA_DEVICE static Value shuffle(const Group& group, Value x, int lane) { return group.shuffle(x, lane); }

  VERLA_DEVICE void finish(Index segment, Value total) const {
    const Results& results = task.job.results;
    const Index at = results.position(task.job.segments.line(segment), task.column);
    if (sizeof(T) == sizeof(Value) || results.output.type != task.job.terms.values.type) {
      reinterpret_cast<Value*>(results.output.layout.data)[at] = total;
    } else {
      reinterpret_cast<T*>(results.output.layout.data)[at] = narrow<T>(static_cast<Widened<T>>(total));
    }
  }
};

/// 2-norms of floats and of the 16-bit types. A double holds the square of any float, and any sum of such squares, so
/// nothing has to be scaled.
struct NarrowNorm {
  using Value = Wide;
  using Stage = StagedTile<Value>;

  TileTask task;
  Stage* stage = nullptr;

  VERLA_DEVICE void prepare(const Group& group) const {
    const Span& values = task.job.terms.values;
    with_stored(values.type, [&]<class T>() {
      if constexpr (std::same_as<Real<Summed<T>>, float>) {
        stage->fill_any(lane_of(group), task, [&](Index k) {
          const Partial x = to_partial(static_cast<const T*>(values.data)[k]);
          return is_complex<Summed<T>> ? x.re * x.re + x.im * x.im : x.re * x.re;
        });
      }
    });
    group.sync_warp();  // publishes the stage
  }

  [[nodiscard]] VERLA_DEVICE Value item(int lane, int i) const { return stage->item(lane, i); }
  VERLA_DEVICE static Value identity() { return 0; }
  VERLA_DEVICE static Value combine(Value a, Value b) { return a + b; }
  VERLA_DEVICE static Value shuffle(const Group& group, Value x, int lane) { return group.shuffle(x, lane); }

  VERLA_DEVICE void finish(Index segment, Value total) const {
    const Results& results = task.job.results;
    const Index at = results.position(task.job.segments.line(segment), task.column);
    const Partial norm{sqrt(total), 0, 0};
    const StorePartial store{results.output.layout.data, at, norm};
    if (results.output.type == Type::float32) return store.operator()<float>();
    if (results.output.type == Type::float16) return store.operator()<Float16>();
    store.operator()<BFloat16>();
  }
};

}  // namespace verla::detail::gpu::algebras
