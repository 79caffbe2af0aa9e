// The one way in for all front ends: validation, staging of a GPU's arrays, the driver, and NaN for a failure.
#include "distributed/arguments.hpp"
#include "distributed/drivers.hpp"
#include "runtime/arguments.hpp"
#include "runtime/host/ieee_mode.hpp"
#include "runtime/reports.hpp"

namespace verla::detail::distributed {
namespace {

/// A problem whose matrices are in host memory: the caller's own, or copies of those on the GPU.
class OnHost : public Problem {
 public:
  OnHost(Team& team, const Problem& given) : Problem(given), team_(team), given_(given) {
    if (!team.any_gpu) return;
    const auto for_each_staged = [&](auto visit) {
      if (is_on_gpu(given.a)) visit(given.a.local, a.local);
      if (given.b && is_on_gpu(*given.b)) visit(given.b->local, b->local);
      if (given.factor && is_on_gpu(*given.factor)) visit(given.factor->local, factor->local);
    };
    memory_ = team.carve([&](Arena& arena) {
      for_each_staged([&](const AnyView& from, AnyView& to) {
        const Index rows = from.layout.rows;
        to.layout = column_major(arena.host().array<std::byte>(rows * size_of(from.type), from.layout.cols), rows,
                                 from.layout.cols);
      });
    });
    team.attempt([&] { for_each_staged([&](const AnyView& from, const AnyView& to) { copy(from, to); }); });
    team.agree();
  }

  void give_back_factor() const {
    if (factor && factor->local.layout.data != given_.factor->local.layout.data)
      team_.attempt([&] { copy(factor->local, given_.factor->local); });
  }

 private:
  [[nodiscard]] bool is_on_gpu(const Shard& shard) const {
    return team_.tuning().gpu && !shard.local.layout.empty() && team_.queue().state().reaches(shard.local.layout.data);
  }

  void copy(const AnyView& from, const AnyView& to) const { team_.queue().copy_raw(raw(from), raw(to)).wait(); }

  Team& team_;
  const Problem& given_;
  Memory memory_;
};

template <class T>
Operands<T> operands_of(const Team& team, const Problem& problem) {
  const auto typed = [&](const Shard& shard) { return scattered(team, shard.layout, shard.local.as<T>()); };
  Operands<T> call{typed(problem.a), {}, {}, problem.w.as<Real<T>>().column(0), problem.subset, problem.options};
  if (problem.b) call.b = typed(*problem.b);
  if (problem.factor) call.factor = typed(*problem.factor);
  return call;
}

template <class T>
void poison(const Team& team, const Problem& problem) {
  const Operands<T> call = operands_of<T>(team, problem);
  for (Index j = 0; j < call.w.size; ++j) call.w[j] = NAN;
  if (!call.factor) return;
  for_each_own(team, *call.factor, [&](T& entry, Index i, Index j) {
    if (!call.options.keep_other_triangle || (call.options.upper ? i <= j : i >= j)) entry = not_a_number<T>();
  });
}

template <class T>
mpi::Outcome drive(Team& team, const Problem& problem) {
  const Operands<T> call = operands_of<T>(team, problem);
  if (problem.task == Task::eigh) return (call.b ? Drivers<T>::generalized_eigh : Drivers<T>::eigh)(team, call);
  if (problem.task == Task::check_eigh) return {Drivers<T>::check_eigh(team, call)};
  return {Drivers<T>::cholesky(team, call, problem.task == Task::cholesky)};
}

/// A single rank has the whole matrix, and nothing to gain from the distributed stages.
template <class T>
mpi::Outcome solve_alone(const Queue& queue, const Problem& problem) {
  const MatrixView<const T> a = problem.a.local.as<const T>();
  const EighOptions options{problem.options.triangle, problem.options.check, problem.options.seed, problem.subset};
  const auto deliver = [&](const auto& result) {
    const Index found = result.eigenvalues.size;
    expect_room(found, problem.w.layout.rows,
                problem.factor ? std::optional(problem.factor->layout.cols) : std::nullopt);
    queue.copy<Real<T>>(result.eigenvalues, problem.w.as<Real<T>>().column(0).slice(0, found)).wait();
    return mpi::Outcome{result.report.members.front(), found};
  };
  try {
    if (!problem.factor) return deliver(verla::eigvalsh(queue, a, options));
    const Eigensystem<T> result = verla::eigh(queue, a, options);
    const mpi::Outcome outcome = deliver(result);
    if (outcome.found > 0)
      queue.copy<T>(result.eigenvectors, problem.factor->local.as<T>().columns(0, outcome.found)).wait();
    return outcome;
  } catch (const NumericalError& error) {
    return {error.failures().front().report};
  }
}

template <class T>
mpi::Outcome complete_as(Team& team, const Problem& given) {
  if (given.a.layout.rows == 0) return {{given.options.check ? Status::ok : Status::unchecked}};
  const bool alone = team.size() == 1 && team.memory_limit == 0 && given.task == Task::eigh && !given.b;
  mpi::Outcome outcome;
  if (alone) {
    team.attempt([&] { outcome = solve_alone<T>(team.queue(), given); });
    team.agree();
  }
  if (succeeded(outcome.report.status)) return outcome;

  const OnHost problem(team, given);
  if (!alone) outcome = drive<Native<T>>(team, problem);
  team.agree();
  team.broadcast(0, &outcome, sizeof outcome);
  if (given.task == Task::eigh || given.task == Task::cholesky) {
    if (!succeeded(outcome.report.status)) {
      poison<Native<T>>(team, problem);
      outcome.found = 0;
    }
    problem.give_back_factor();
  }
  team.stage("");
  team.agree();
  return outcome;
}

}  // namespace

mpi::Outcome complete(const mpi::Grid& grid, const std::function<Problem()>& read) {
  const cpu::IeeeMode mode;
  Team& team = grid.team();
  team.cost = {};
  Problem problem{};
  team.attempt([&] {
    problem = read();
    expect_valid(team, problem);
  });
  team.agree();
  expect_alike(team, problem);
  const Type type = problem.a.local.type;
  if (type == Type::float32) return complete_as<float>(team, problem);
  if (type == Type::float64) return complete_as<double>(team, problem);
  if (type == Type::complex64) return complete_as<std::complex<float>>(team, problem);
  return complete_as<std::complex<double>>(team, problem);
}

mpi::Outcome demand(Task task, const mpi::Outcome& outcome) {
  demand_success(name_of(task), {outcome.report});
  return outcome;
}

}  // namespace verla::detail::distributed
