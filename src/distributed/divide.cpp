#include "distributed/divide.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "tridiagonal/divide_and_conquer.hpp"
#include "tridiagonal/merge_parts.hpp"

namespace verla::detail::distributed {
namespace {

/// A power of two, and at least two. Unless it is the number of ranks, each gets four or more, so that none has a
/// quarter more than its share.
Index count_pieces(int ranks) {
  const auto count = static_cast<unsigned>(ranks);
  return std::has_single_bit(count) ? greater(ranks, 2) : std::bit_ceil(4 * count);
}

constexpr Index sorting_per_row = 3 + sizeof(Pole<double>) / sizeof(double);

/// Extreme eigenvectors usually deflate, and leave zeros at the top and bottom of `mixing`. A CPU looks for those.
template <class R>
void multiply_undeflated(Stream& stream, MatrixView<R> vectors, MatrixView<R> mixing, MatrixView<R> joined) {
  Index top = 0;
  Index bottom = mixing.rows;
  if (!stream.tuning.gpu) {
    std::swap(top, bottom);
    for (Index j = 0; j < mixing.cols; ++j) {
      for (Index i = 0; i < top; ++i) top = mixing(i, j) == 0 ? top : i;
      for (Index i = mixing.rows; i > bottom; --i) bottom = mixing(i - 1, j) == 0 ? bottom : i;
    }
    top = lesser(top, bottom);
  }
  stream.run(Multiply<R>{plain(vectors.columns(top, bottom - top)),
                         plain(mixing.block(top, 0, bottom - top, mixing.cols)), joined});
}

}  // namespace

/// All that is needed to write the eigenvectors of one merge.
template <class R>
struct Divider<R>::Record {
  R* values;
  MergeWork<R> work{};

  Record(Scratch& scratch, Index order) : values(scratch.array<R>(order)) {
    work.deflated.rows = scratch.array<int>(order);
    work.deflated.rotations = scratch.array<DeflatingRotation<R>>(order);
    work.roots = scratch.array<SecularRoot<R>>(order);
    work.row_poles = scratch.array<R>(order);
    work.row_couplings = scratch.array<R>(order);
    work.positions = scratch.array<int>(order);
    work.deflations = scratch.array<Deflation<R>>(1);
  }

  static Index bytes(Index order) { return divide_up(measure<Record>(order), Scratch::alignment) * Scratch::alignment; }

  static Record at(std::byte* records, Index order, Index block) {
    Scratch scratch(records + block * bytes(order));
    return {scratch, order};
  }
};

template <class R>
Divider<R>::Divider(Team& team, const Tridiagonal<R>& t)
    : team_(team),
      off_diagonal_(t.off_diagonal),
      n_(t.diagonal.size),
      rows_{n_, divide_up(n_, count_pieces(team.size())), team.size(), 1, 0, 0, count_pieces(team.size())},
      own_(rows_.of(team.rank())) {
  team.stage("divide and conquer");
  const Index pieces = rows_.blocks_in_runs;
  Index record_bytes = 16 * Scratch::alignment;  // so that it starts on that boundary in both places
  for (Index span = 2; span <= pieces; span *= 2)
    record_bytes = greater(record_bytes, blocks(span) * Record::bytes(order(span)));
  memory_ = team.carve([&](Arena& arena) {
    records_ = arena.mirror<std::byte>(record_bytes);
    values_ = arena.mirror<R>(n_);
    joints_ = arena.mirror<R>(order(pieces));
    survey_ = arena.mirror<std::byte>(sizeof(Survey<R>));
    sorting_ = arena.host().array<R>(sorting_per_row, n_);
    spare_ = arena.host().array<R>(team.spare_for(2 * n_));
  });
  team.on_device([&](Stream& stream) { stream.zero_bytes(survey_.device.data, survey_.bytes()); });
  solve_pieces(t);
  team.on_device([&](Stream& stream) { survey_.download(stream); });
  for (Index span = 2; span <= pieces; span *= 2) {
    share_joints(span);
    solve_merges(span);
    if (span < pieces) vectors_ = mix(span, 0, order(span));
  }
  team.agree();
  converged_ = team.most(reinterpret_cast<const Survey<R>*>(survey_.host.data)->unconverged) == 0;
}

template <class R>
Index Divider<R>::first_piece(int rank) const {
  return lesser(blocks(1), rows_.first_block_of_run(rank));
}

template <class R>
void Divider<R>::solve_pieces(const Tridiagonal<R>& t) {
  const Index length = order(1);
  vectors_ = DeviceMatrix<R>(team_, rows_, Axis::whole(length));
  Mirror<R> torn;
  std::optional<DivideAndConquer<R>> whole;
  std::optional<DivideAndConquer<R>> last;
  const Memory memory = team_.carve([&](Arena& arena) {
    torn = arena.mirror<R>(length, 2);
    if (n_ % length != 0) last.emplace(arena.device().transient<DivideAndConquer<R>>(team_.tuning(), n_ % length, 1));
    whole.emplace(arena.device(), team_.tuning(), length, 1);
  });
  const Arrangement<R> plain{reinterpret_cast<Survey<R>*>(survey_.device.data), {}};
  for (Index piece = first_piece(team_.rank()); piece < first_piece(team_.rank() + 1); ++piece) {
    const Index top = piece * length;
    const Index size = lesser(length, n_ - top);
    for (Index i = 0; i < size; ++i) {
      torn.host(i, 0) = torn_diagonal(t, length, top + i);
      torn.host(i, 1) = i + 1 < size ? t.off_diagonal[top + i] : R{0};
    }
    team_.on_device([&](Stream& stream) {
      const DivideAndConquer<R>& solver = size == length ? *whole : *last;
      const Mirror<R> found{values_.host.block(top, 0, size, 1), values_.device.block(top, 0, size, 1)};
      torn.upload(stream);
      const Tridiagonal<R> own{torn.device.column(0).slice(0, size), torn.device.column(1).slice(0, size)};
      const MergeBlocks<R> root = solver.find_values(stream, own, found.device.column(0), plain);
      solver.form_vectors(stream, root, 0, vectors_.local.block(own_.before(top), 0, size, size));
      found.download(stream);
    });
  }
  team_.gather(values_.host.data, [&](int rank) { return lesser(n_, first_piece(rank) * length) * Index{sizeof(R)}; });
}

/// The two halves of a block meet between its middle pieces, so the ranks have their rows in the order of the halves.
template <class R>
void Divider<R>::share_joints(Index span) {
  const Index half = order(span / 2);
  const auto first_half = [&](int rank) {
    const Index piece = rows_.first_block_of_run(rank);
    return piece / span * 2 + (piece % span >= span / 2 ? 1 : 0) + (piece % span > span / 2 ? 1 : 0);
  };
  team_.on_device([&](Stream& stream) {
    stream.zero_bytes(joints_.device.data, joints_.bytes());
    for (Index k = first_half(team_.rank()); k < first_half(team_.rank() + 1); ++k) {
      const Index row = k % 2 == 0 ? (k + 1) * half - 1 : k * half;
      if (row >= n_) continue;
      const Index width = lesser(half, n_ - k * half);
      copy(stream, vectors_.local.block(own_.before(row), 0, 1, width).transposed(),
           joints_.device.block(k * half, 0, width, 1));
    }
    joints_.download(stream);
  });
  team_.gather(joints_.host.data, [&](int rank) { return first_half(rank) * half * Index{sizeof(R)}; });
}

/// The job for one block, as if it were a whole matrix. On a GPU it can only write vectors.
template <class R>
auto Divider<R>::merge(Index span, Index block, Place place) const {
  const auto at = [&](const auto& mirror) { return (place == Place::host ? mirror.host : mirror.device).data; };
  const Index top = block * order(span);
  const Index size = lesser(order(span), n_ - top);
  const Index half = order(span / 2);
  Record record = Record::at(at(records_), order(span), block);
  record.work.deflated.values = sorting_;
  record.work.deflated.weights = sorting_ + size;
  record.work.deflated.couplings = sorting_ + 2 * size;
  record.work.sorted = reinterpret_cast<Pole<R>*>(sorting_ + 3 * size);
  return MergeBlocks<R>{{{}, off_diagonal_.slice(top, size)},
                        {half, 2, contiguous(at(values_) + top, size)},
                        {at(joints_) + top, half, half, 0, 1, 2, half},  // every row is the one that is read
                        {order(span), 1, contiguous(record.values, size)},
                        column_major(sorting_, size, 0),
                        record.work,
                        {reinterpret_cast<Survey<R>*>(at(survey_)), {}}};
}

/// Every rank deflates alike, and so ends with the same records.
template <class R>
void Divider<R>::solve_merges(Index span) {
  for (Index block = 0; block < blocks(span); ++block) {
    const MergeBlocks<R> job = merge(span, block, Place::host);
    const Index size = job.level.values.size;
    const auto share = [&](MergeStep step, R* found, Index count) {
      team_.on_host([&](Stream& stream) { stream.run(MergePart<R>{job, step, team_.rank(), team_.size()}); });
      team_.sum(found, count, spare_);
    };
    share(MergeStep::roots, reinterpret_cast<R*>(job.work.roots), 2 * size);
    share(MergeStep::couplings, job.work.row_couplings, size);
    std::copy_n(job.level.values.data, size, &values_.host(block * order(span), 0));
  }
  team_.on_device(
      [&](Stream& stream) { records_.packed(blocks(span) * Record::bytes(order(span)), 1).upload(stream); });
}

/// The rank's rows of the vectors first..first + count − 1 of each block.
template <class R>
DeviceMatrix<R> Divider<R>::mix(Index span, Index first, Index count) {
  DeviceMatrix<R> mixed(team_, rows_, Axis::whole(count));
  const Index most = lesser(count, Sizes(team_, n_).mixing_cols);
  MatrixView<R> mixing;
  const Memory memory =
      team_.carve([&](Arena& arena) { mixing = arena.device().matrices<R>(lesser(n_, order(span)), most, 1); });
  team_.on_device([&](Stream& stream) {
    for (Index block = 0; block < blocks(span); ++block) {
      const Index top = block * order(span);
      const Index end = lesser(n_, top + order(span));
      if (own_.before(top) == own_.before(end)) continue;
      MergeBlocks<R> job = merge(span, block, Place::device);
      job.solved = true;
      for (Index done = 0; done < lesser(count, end - top); done += most) {
        job.first_vector = first + done;
        job.mixing = mixing.block(0, 0, end - top, lesser(most, lesser(count, end - top) - done));
        stream.run(job);
        for (Index from = top; from < end; from += order(span / 2)) {
          const Index size = lesser(order(span / 2), end - from);
          const Index row = own_.before(from);
          const Index rows = own_.before(from + size) - row;
          if (rows == 0) continue;
          multiply_undeflated(stream, vectors_.local.block(row, 0, rows, size),
                              job.mixing.block(from - top, 0, size, job.mixing.cols),
                              mixed.local.block(row, done, rows, job.mixing.cols));
        }
      }
    }
  });
  return mixed;
}

template <class R>
DeviceMatrix<R> Divider<R>::form_vectors(Index first, Index count) {
  DeviceMatrix<R> formed = mix(rows_.blocks_in_runs, first, count);
  vectors_ = {};
  return formed;
}

template class Divider<float>;
template class Divider<double>;

}  // namespace verla::detail::distributed
