// The checked Hermitian eigensolver: A = V·diag(w)·Vᴴ with w ascending, for each matrix of a batch.
#include "eigh/driver.hpp"
#include "eigh/check.hpp"
#include "eigh/piece.hpp"
#include "eigh/stages.hpp"

namespace verla::detail {
namespace {

template <class T>
HermitianInput<T> input_of(const Request& request) {
  return {request.matrices<const T>("a"), request.choice<Triangle>("triangle")};
}

bool is_subset(const Request& request) { return request.has("first") || request.has("low"); }

Index first_of(const Request& request) {
  return request.has("first") ? static_cast<Index>(request.option("first")) : 0;
}

/// One piece of a batch of large matrices. It writes all eigenvalues.
template <class T>
class BlockedSolver {
 public:
  using R = Real<T>;

  BlockedSolver(Scratch& scratch, const Tuning& tuning, const Request& request, MatrixView<const T> probes)
      : request_(request),
        input_(input_of<T>(request)),
        values_(request.vectors<R>("w")),
        vectors_(request.matrices<T>("v")),
        probed_(scratch, probes, values_.count),
        stages_(scratch, tuning, {values_.size, values_.count, vectors_.cols}, Index{2} * probe_count),
        check_(scratch, probed_),
        subset_check_(scratch, probed_, is_subset(request) && vectors_.cols > 0 ? values_.count : 0) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    IndexRange wanted{first_of(request_), first_of(request_) + vectors_.cols - 1};
    MatrixView<T> vectors = vectors_;
    piece.stage("scale");
    stages_.load(stream, input_);
    if (piece.check) {
      piece.stage("check");
      probed_.take(stream, input_, stages_.surveys());
    }
    stages_.tridiagonalize(stream, piece.stage);
    if (vectors.cols == 0) {
      piece.stage("bisection");
      const auto bisect = [&] { stages_.bisect(stream, values_); };
      overlaps_check(piece) ? stream.side_by_side([&] { check_.project(stream, stages_.basis()); }, bisect) : bisect();
    } else {
      piece.stage("divide and conquer");
      const MergeBlocks<R> last = stages_.divide_and_conquer(stream, values_);
      if (request_.has("low")) {
        wanted = await_interval(stream);
        vectors = vectors.columns(wanted.first, wanted.last + 1 - wanted.first);
      }
      stages_.back_transform(stream, last, wanted.first, vectors, piece.stage);
    }
    piece.stage("check");
    conclude(piece, wanted.first, vectors);
  }

 private:
  /// After two stages the probes take as long as the Sturm counts, and neither fills a GPU.
  [[nodiscard]] bool overlaps_check(const Piece& piece) const {
    return piece.check && piece.stream.tuning.gpu && vectors_.cols == 0 && stages_.reduction.two_stages;
  }

  IndexRange await_interval(Stream& stream) const {
    std::vector<R> values(values_.size);
    stream.copy_bytes(values_.data, values.data(), values_.size * Index{sizeof(R)});
    stream.drain();
    return range_of({request_.option("low"), request_.option("high")}, values);
  }

  /// Short of all vectors, the reduction and Sturm counts vouch for the eigenvalues and their places.
  void conclude(const Piece& piece, Index first, MatrixView<const T> vectors) const {
    Stream& stream = piece.stream;
    const Index n = values_.size;
    const VectorView<R> scaled = stages_.scaled_values;
    ConcludeEigen<T> job{n,      values_.count, stages_.surveys(), piece.check, check_.evidence(),
                         scaled, values_,       piece.reports};
    if (piece.check && vectors.cols == n) {
      check_.probe_vectors(stream, scaled, vectors);
    } else if (piece.check) {
      VerifyEigenvalues<R> verification{stages_.reduction.tridiagonal, scaled, stages_.surveys()};
      if (vectors_.cols > 0) verification.tolerance = error_limit<R>(n);
      const auto probe = [&] { check_.probe_reduction(stream, stages_.reduction.tridiagonal, stages_.basis()); };
      if (overlaps_check(piece)) {
        stream.side_by_side(probe, [&] { stream.run(verification); });
      } else {
        check_.project(stream, stages_.basis());
        probe();
        stream.run(verification);
      }
      if (vectors.cols > 0)
        job.subset = subset_check_.probe(stream, input_, stages_.surveys(), scaled.slice(first, vectors.cols), vectors);
    }
    stream.run(job);
  }

  const Request& request_;
  HermitianInput<T> input_;
  VectorView<R> values_;
  MatrixView<T> vectors_;
  ProbedInput<T> probed_;
  EigenStages<T> stages_;
  EigenCheck<T> check_;
  SubsetCheck<T> subset_check_;
};

template <class T>
struct Eigensolver {
  using R = Real<T>;

  /// All eigenvalues of a subset go to scratch, since they cost little. So do all vectors of a fused solve.
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const Index n = request.rows("a");
    const Index count = request.count();
    const auto w = request.vectors<R>("w");
    const auto v = request.matrices<T>("v");
    const bool fused = is_fused<T>(context.tuning, n, count, v.cols > 0);
    if (!is_subset(request)) return solve_for_all_values(scratch, context, request, fused, v);

    const auto all_values = scratch.vectors<R>(n, count);
    const auto all_vectors =
        scratch.matrices<T>(n, v.cols > 0 && is_fused<T>(context.tuning, n, INT64_MAX, true) ? n : 0, count);
    Request wider = request;
    wider["w"].layout = raw(as_columns(all_values)).layout;
    solve_for_all_values(scratch, context, wider, fused, all_vectors);
    if (context.stream == nullptr) return;
    const Index first = first_of(request);
    if (!w.empty())
      context.stream->run(CopyStrided{raw(as_columns(all_values.slice(first, w.size))), raw(as_columns(w))});
    if (fused && v.cols > 0) context.stream->run(CopyStrided{raw(all_vectors.columns(first, v.cols)), raw(v)});
  }

  static void solve_for_all_values(Scratch& scratch, const Context& context, const Request& request, bool fused,
                                   MatrixView<T> fused_vectors) {
    if (!fused) return solve_blocked(scratch, context, request);
    const Index n = request.rows("a");
    // The same scratch serves a smaller batch, which may not be fused.
    if (!is_fused<T>(context.tuning, n, 1, request.cols("v") > 0))
      solve_blocked(scratch, {nullptr, context.tuning, nullptr}, request.members(0, busy_batch(context.tuning, n)));
    if (context.stream == nullptr) return;
    context.stream->begin_stage("fused solve");
    context.stream->run(SolveSmall<T>{input_of<T>(request), request.vectors<R>("w"),
                                      fused_vectors.cols > 0 ? fused_vectors : MatrixView<T>{}, context.reports,
                                      request.check});
  }

  static void solve_blocked(Scratch& scratch, const Context& context, const Request& request) {
    const Index n = request.rows("a");
    const auto probes = scratch.matrices<T>(n, probe_count, 1);
    if (context.stream != nullptr && request.check) context.stream->run(DrawProbes<T>{probes, request.seed});
    for_each_piece(scratch, context, request, {n, context.tuning.piece_bytes},
                   [&](Scratch& memory, const Request& members, const Piece* piece) {
                     const BlockedSolver<T> solver(memory, context.tuning, members, probes);
                     if (piece != nullptr) solver.run(*piece);
                   });
  }
};

/// The whole check, for factors from anywhere.
template <class T>
struct EigenJudge {
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    const Index n = request.rows("a");
    const Index count = request.count();
    const auto probes = scratch.matrices<T>(n, probe_count, 1);
    auto* const surveys = scratch.array<Survey<Real<T>>>(count);
    const auto row_largest = scratch.vectors<Real<T>>(n, count);
    const ProbedInput<T> probed(scratch, probes, count);
    const EigenCheck<T> check(scratch, probed);
    if (context.stream == nullptr) return;

    Stream& stream = *context.stream;
    stream.begin_stage("check");
    stream.run(DrawProbes<T>{probes, request.seed});
    survey_input(stream, input_of<T>(request), surveys, row_largest);
    probed.take(stream, input_of<T>(request), surveys);
    check.probe_vectors(stream, request.vectors<const Real<T>>("w"), request.matrices<const T>("v"), surveys);
    stream.run(ConcludeEigen<T>{n, count, surveys, true, check.evidence(), {}, {}, context.reports});
  }
};

void validate_spectrum(const Request& request) {
  const Index n = request.rows("a");
  const Index length = request.has("first") ? request.rows("w") : n;
  request.expect_shape("w", length, 1);
  expect_spectrum(request, request.has("first") ? request.option("first") : 0, length);
  if (!request.has("low") && !request.has("high")) return;
  if (request.has("first")) request.reject("an index range or an interval", "both");
  expect_interval(request.caller, {request.option("low"), request.option("high")}, n, request.count());
}

constexpr Parameter heevd_parameters[]{
    {"a", Role::input, "nn"},
    {"w", Role::output, "j", Entries::reals},
    {"v", Role::output, "nc", Entries::scalars, "a"},
};
constexpr Option heevd_options[]{{"triangle"}, {"first", NAN}, {"low", NAN}, {"high", NAN}};

constexpr Parameter check_eigh_parameters[]{
    {"a", Role::input, "nn"},
    {"w", Role::input, "n", Entries::reals},
    {"v", Role::input, "nn"},
};
constexpr Option check_eigh_options[]{{"triangle"}};

template <class T>
constexpr Type scalar_type = type_of<std::conditional_t<is_complex<T>, std::complex<Real<T>>, T>>;

/// Carves the scratch of a blocked solve, and unless `piece` is null, runs it.
template <class T>
void solve_one_piece(Scratch& scratch, const Tuning& tuning, const Request& request, const Piece* piece) {
  const auto probes = scratch.matrices<T>(request.rows("a"), probe_count, 1);
  const BlockedSolver<T> solver(scratch, tuning, request, probes);
  if (piece == nullptr) return;
  if (piece->check) piece->stream.run(DrawProbes<T>{probes, piece->seed});
  solver.run(*piece);
}

}  // namespace

template <class T>
EigenPiece<T>::EigenPiece(Scratch& scratch, const Tuning& tuning, Index n, Index count, Index batch)
    : tuning_(tuning), fused_(is_fused<T>(tuning, n, batch, true)) {
  if (fused_ || count == 0) return;
  Scratch measured;
  solve_one_piece<T>(measured, tuning,
                     Request::sized(heevd_routine, "heevd", scalar_type<T>, count, {{'n', n}, {'j', n}, {'c', n}}),
                     nullptr);
  memory_ = scratch.array<std::byte>(measured.size());
}

template <class T>
void EigenPiece<T>::run(const Piece& piece, const HermitianInput<T>& input, VectorView<Real<T>> values,
                        MatrixView<T> vectors) const {
  piece.stream.zero_bytes(piece.reports, checked_product({values.count, sizeof(Report)}));
  if (fused_) {
    piece.stage("fused solve");
    return piece.stream.run(SolveSmall<T>{input, values, vectors, piece.reports, piece.check});
  }
  Scratch own(memory_);
  Request request(heevd_routine, "heevd", AnyView{raw(input.view).layout, scalar_type<T>}, values,
                  AnyView{raw(vectors).layout, scalar_type<T>});
  solve_one_piece<T>(own, tuning_, request.set("triangle", input.triangle), &piece);
}

#define VERLA_INSTANTIATE(T) template class EigenPiece<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

constinit const Routine heevd_routine{"heevd",       Kind::checked,           heevd_parameters,
                                      heevd_options, solvers_of<Eigensolver>, validate_spectrum};
constinit const Routine check_eigh_routine{"check_eigh", Kind::judge, check_eigh_parameters, check_eigh_options,
                                           solvers_of<EigenJudge>};

}  // namespace verla::detail
