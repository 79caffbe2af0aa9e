// Surveys the caller's matrices, and loads them scaled, with both triangles.
//
// A group owns a square tile, so that the mirrored entries it reads share their cache lines.
#include "backends/gpu/work_group.hpp"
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
    for_each_entry(group, tile, input.view.rows, [&](Index i, Index j) { input.inspect(i, j, seen); });
    const R largest = combine(group, seen.largest, GreaterMagnitude{});
    const R asymmetry = combine(group, seen.asymmetry, GreaterMagnitude{});
    if (group.thread() != 0) return;
    // Magnitudes order as their bits do.
    Survey<R>& survey = job.surveys[tile.member];
    atomic_max(reinterpret_cast<Bits<R>*>(&survey.largest), same_bits<Bits<R>>(largest));
    atomic_max(reinterpret_cast<Bits<R>*>(&survey.asymmetry), same_bits<Bits<R>>(asymmetry));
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
