// The last step of a reordered Schur form: its basis Z = Q·U, where `trsen` gave the unitary U.
#include "blas/jobs.hpp"
#include "check/column_scales.hpp"
#include "check/probes.hpp"
#include "eig/drivers.hpp"
#include "routine/pieces.hpp"

namespace verla::detail {
namespace {

template <class T>
class TurnedBasis {
 public:
  static void solve(Scratch& scratch, const Context& context, const Request& request) {
    solve_in_pieces<TurnedBasis>(scratch, context, request, "q");
  }

  TurnedBasis(Scratch& scratch, const Tuning& /*tuning*/, const Request& request)
      : q_(request.matrices<const T>("q")),
        u_(request.matrices<const T>("u")),
        z_(request.matrices<T>("z")),
        q_scales_(scratch, 0, q_.count),
        u_scales_(scratch, 0, q_.count),
        product_(scratch, q_.rows, q_.rows, q_.count),
        turned_(scratch.matrices<T>(q_.rows, product_.x.number(), q_.count)),
        norm_squares_(carve_squares<Real<T>>(scratch, q_.rows, q_.rows, q_.count)) {}

  void run(const Piece& piece) const {
    Stream& stream = piece.stream;
    piece.stage("multiply");
    if (!z_.empty()) stream.run(Multiply<T>{plain(q_), plain(u_), z_});
    piece.stage("check");
    q_scales_.survey(stream, q_);
    u_scales_.survey(stream, u_);
    stream.run(SurveyColumns<T>{z_, q_scales_.outputs});
    Outcome<Real<T>> outcome = q_scales_.outcome(piece.check, piece.reports);
    outcome.other_inputs = u_scales_.surveys;
    stream.run(ConcludeFactors<T>{outcome, piece.check ? measure(stream, piece.seed) : FactorEvidence<T>{}});
  }

 private:
  /// Z·X against Q·(U·X). Each of the product's n³ terms is rounded in the caller's scale.
  FactorEvidence<T> measure(Stream& stream, std::uint64_t seed) const {
    const Index n = q_.rows;
    product_.start(stream, plain(z_), q_scales_.surveys, seed);
    probe<T>(stream, {plain(u_), product_.x.view(), turned_});
    probe<T>(stream,
             {.a = plain(q_), .x = turned_, .y = product_.difference, .surveys = q_scales_.surveys, .subtract = true});
    stream.run(SumSquares<T>{q_, norm_squares_, Part::all, q_scales_.surveys});
    return product_.finish(stream, n, norm_squares_, n * n * n);
  }

  MatrixView<const T> q_;
  MatrixView<const T> u_;
  MatrixView<T> z_;
  ColumnScales<T> q_scales_;
  ColumnScales<T> u_scales_;
  ProbedProduct<T> product_;
  MatrixView<T> turned_;
  MatrixView<Real<T>> norm_squares_;
};

constexpr Parameter turn_basis_parameters[]{
    {"q", Role::input, "nn"}, {"u", Role::input, "nn"}, {"z", Role::output, "nn"}};

}  // namespace

constinit const Routine turn_basis_routine{
    "turn_basis", Kind::checked, turn_basis_parameters, {}, solvers_of<TurnedBasis>};

}  // namespace verla::detail
