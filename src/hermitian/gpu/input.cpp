// Surveys the caller's matrices, and loads them scaled, with both triangles.
//
// A group owns a square tile, so that the mirrored entries it reads share their cache lines.
#include "backends/gpu/tasks.hpp"
#include "hermitian/jobs.hpp"

namespace verla::detail::gpu {
namespace {

constexpr int tile_threads = 128;

/// Calls visit(i, j) for this thread's entries of the tile: a lane has one row, and a warp every few columns.
template <class Visit>
VERLA_DEVICE void for_each_entry(const Group& group, const Tile& tile, Index n, Visit visit) {
  const Index i = tile.row + lane_of(group);
  if (i >= n) return;
  for (Index j = tile.col + warp_of(group); j < lesser(n, tile.col + warp_size); j += tile_threads / warp_size)
    visit(i, j);
}

template <class T>
struct SurveyTile {
  using R = Real<T>;
  static constexpr int threads = tile_threads;
  using Shared = GroupReduction<R, threads>;

  SurveyHermitian<T> job;

  VERLA_DEVICE void operator()(const Group& group, Shared& combine) const {
    const Tile tile = tile_of<warp_size>(group, job.input.view);
    const HermitianInput<T> input = job.input.member(tile.member);
    Survey<R> seen{};
    if (input.triangle == Triangle::both) {
      for_each_entry(group, tile, input.view.rows, [&](Index i, Index j) { input.inspect(i, j, seen); });
      seen.asymmetry = combine(group, seen.asymmetry, GreaterMagnitude{});
    } else {
      const bool turned = lies_by_rows(input.view);
      const bool lower = (input.triangle == Triangle::lower) != turned;
      if (lower ? tile.col > tile.row : tile.col < tile.row) return;
      const Index i = tile.row + lane_of(group);
      const Index first = tile.col + warp_of(group);
      constexpr int step = threads / warp_size;
      T entries[warp_size / step];
      load_along_row<step>(turned ? input.view.transposed() : input.view,
                           lower ? Diagonals{0} : Diagonals{0}.transposed(), i, first, entries);
      VERLA_UNROLL
      for (int k = 0; k < warp_size / step; ++k)
        seen.largest = greater_magnitude(
            seen.largest, magnitude(i == first + k * step ? make_scalar<T>(real_part(entries[k])) : entries[k]));
    }
    const R largest = combine(group, seen.largest, GreaterMagnitude{});
    if (group.thread() != 0) return;
    // Magnitudes order as their bits do.
    Survey<R>& survey = job.surveys[tile.member];
    atomic_max(reinterpret_cast<Bits<R>*>(&survey.largest), same_bits<Bits<R>>(largest));
    if (seen.asymmetry != 0)
      atomic_max(reinterpret_cast<Bits<R>*>(&survey.asymmetry), same_bits<Bits<R>>(seen.asymmetry));
  }
};

template <class T>
struct LoadTile {
  static constexpr int threads = tile_threads;
  using Shared = NoShared;

  LoadHermitian<T> job;

  VERLA_DEVICE void operator()(const Group& group, Shared& /*shared*/) const {
    const Tile tile = tile_of<warp_size>(group, job.matrix);
    const Survey<Real<T>> survey = job.surveys[tile.member];
    const bool accepted = survey.input_status() == Status::ok;
    const Scaling scaling(survey.largest);
    for_each_entry(group, tile, job.matrix.rows, [&](Index i, Index j) {
      job.matrix.member(tile.member)(i, j) = accepted ? job.input.member(tile.member).entry(i, j, scaling) : T{};
    });
  }
};

template <class T>
void survey_hermitian(Stream& stream, const SurveyHermitian<T>& job) {
  launch(stream, count_tiles<warp_size>(job.input.view), SurveyTile<T>{job});
}

template <class T>
void load_hermitian(Stream& stream, const LoadHermitian<T>& job) {
  launch(stream, count_tiles<warp_size>(job.matrix), LoadTile<T>{job});
}

}  // namespace

void provide_hermitian_input(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(survey_hermitian<T>);
    stream.provide(load_hermitian<T>);
  });
}

}  // namespace verla::detail::gpu
