#include "audit/problems.hpp"

#include "audit/family.hpp"
#include "verify/specimens/householder.hpp"
#include "verify/specimens/residuals.hpp"

namespace verla::cli::audit {
namespace {

using specimens::NamedMatrix;

void add_known_faults(const Routine& routine, std::vector<Problem>& problems) {
  const auto add = [&](const char* name, Dense a, int repeats, Triangle triangle = Triangle::lower) {
    if (a.rows <= routine.largest_order) problems.push_back({{{name, std::move(a)}}, triangle, true, repeats});
  };
  if (routine.task == Task::rotation) add("ones", Dense(1, 1, 1, 1.0), 10'000);
  if (routine.task == Task::eigh && routine.dtype == specimens::Dtype::float64) {
    for (const Index n : {48, 128, 129}) add("identity", specimens::identity(n), 1);
  }
  if (routine.task == Task::eigh && routine.dtype == specimens::Dtype::complex64) {
    specimens::Generator generator(routine.dtype);
    for (const Index n : {8, 32, 48, 200}) {
      for (const bool reversed : {false, true}) {
        const Dense a = generator.graded(n, 12.5, reversed);
        for (const Triangle triangle : {Triangle::lower, Triangle::upper})
          add(reversed ? "graded-reversed" : "graded", a, 1, triangle);
      }
    }
  }
  if (routine.task == Task::qr && routine.dtype == specimens::Dtype::float32) {
    add("twice-identity", specimens::identity(256) * 2, 20);
    add("twice-identity", specimens::identity(1024) * 2, 2);
  }
}

Verdict judge(const Routine& routine, const Problem& problem, const std::optional<Answer>& given, Index b) {
  const bool refused = !given || (!given->refused.empty() && given->refused.at(b));
  if (problem.has_no_answer && b + 1 == std::ssize(problem.members)) return refused ? Verdict::right : Verdict::wrong;
  if (refused) return Verdict::refused;
  const Answer& answer = *given;
  const Dense& a = problem.members[b].matrix;
  const Dense first = answer.first.member(b);
  const Dense second = answer.second.member(b);
  if (!all_finite(first) || !all_finite(second)) return Verdict::not_finite;
  bool right = false;
  if (routine.family != nullptr) {
    right = routine.family->is_right(a, first, second, routine.dtype);
  } else if (routine.task == Task::eigh) {
    right = eigh_errors(a, first, second, routine.dtype).front() < specimens::eigh_limit;
  } else if (routine.task == Task::rotation) {
    right = first(0, 0) == 2.0 && second(0, 0) == 0.0;
  } else if (problem.is_known_fault) {  // A is diagonal, so Q holds only signs
    const Dense signs = specimens::tabulate(
        a.rows, a.cols, [&](Index i, Index j) { return i == j ? std::copysign(1, first(i, i).real()) : 0; });
    right = first.entries == signs.entries && second.entries == (signs * 2).entries;
  } else {
    right = qr_error(a, first, second, routine.dtype) < specimens::qr_limit;
  }
  return right ? Verdict::right : Verdict::wrong;
}

}  // namespace

std::vector<Problem> Problems::of(const Routine& routine) {
  std::vector<Problem> problems;
  for (const Index n : orders_) {
    if (routine.task == Task::rotation || n > routine.largest_order) continue;
    std::vector<NamedMatrix>& hard = families_[{routine.family, routine.dtype, n}];
    if (hard.empty()) {
      hard = routine.family != nullptr ? routine.family->hard_matrices(routine.dtype, n)
                                       : specimens::Generator(routine.dtype).families(n);
    }
    if (routine.batched) {
      problems.push_back({hard});
    } else {
      for (const NamedMatrix& matrix : hard) problems.push_back({{matrix}});
    }
  }
  if (!routine.batched) add_known_faults(routine, problems);
  if (routine.family != nullptr) std::ranges::move(routine.family->known_faults(routine), std::back_inserter(problems));
  return problems;
}

std::vector<Verdict> attempt(const Routine& routine, const Problem& problem, const std::function<void()>& alive) {
  const Dense input = stack(problem.members);
  std::vector<Verdict> verdicts(problem.members.size(), Verdict::right);
  for (int repeat = 0; repeat < problem.repeats; ++repeat) {
    const std::optional<Answer> answer = routine.solve(input, problem.triangle);
    for (Index b = 0; b < input.count; ++b) {
      alive();
      if (verdicts[b] == Verdict::right) verdicts[b] = judge(routine, problem, answer, b);
    }
  }
  return verdicts;
}

}  // namespace verla::cli::audit
