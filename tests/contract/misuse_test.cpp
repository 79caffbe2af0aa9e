// A call that cannot be right throws at once, and says which routine, what it expected and what it got.
#include "contract/fixture.hpp"

namespace verla::testing {
namespace {

class ContractMisuse : public Contract {
 protected:
  using Bytes = MatrixView<std::byte>;
  using Words = std::initializer_list<std::string_view>;

  /// One operand of a sound call.
  struct Victim {
    const Queue& queue;
    const detail::Request& sound;
    std::size_t position;
    const detail::Parameter& parameter = sound.routine->parameters[position];
    const Bytes& layout = sound.operands.at(position).layout;

    /// Expects that the call is refused after `spoil`, and that this operand gets the blame.
    void expect_blamed(const std::function<void(detail::Request&, Bytes&)>& spoil, Words words) const {
      detail::Request request = sound;
      spoil(request, request.operands.at(position).layout);
      const auto call = [&] { detail::start(queue, request); };
      EXPECT_TRUE(throws<InvalidArgument>(call, {sound.caller + std::string(": expected ") + parameter.name}));
      EXPECT_TRUE(throws<InvalidArgument>(call, words));
    }

    void expect_blamed(Index Bytes::* field, Index value, Words words) const {
      expect_blamed([&](detail::Request&, Bytes& a) { a.*field = value; }, words);
    }

    void expect_blamed(std::byte* data, Words words) const {
      expect_blamed([&](detail::Request&, Bytes& a) { a.data = data; }, words);
    }
  };

  /// Visits each operand that has entries, of each example. The sound call must work afterwards.
  void for_each_operand(const std::function<void(const Victim&)>& visit) {
    for (const Trial& trial : trials(Shape{4, 3}, 3)) {
      SCOPED_TRACE(trial.describe());
      const Operands operands(queue, dtype, trial);
      for (std::size_t i = 0; i < trial.routine().parameters.size(); ++i) {
        if (!operands.request.operands.at(i).layout.empty()) visit({queue, operands.request, i});
      }
      operands.launch(queue).wait();
      EXPECT_TRUE(is_right(trial, operands.results()));
    }
  }
};

TEST_P(ContractMisuse, AShapeThatTheInputsRuleOut) {
  for_each_operand([](const Victim& victim) {
    const Bytes& a = victim.layout;
    if (victim.position > 0) victim.expect_blamed(&Bytes::count, 2, {"be 3 of", "got 2 of"});
    std::string fixed = "k";
    for (const detail::Parameter& earlier : victim.sound.routine->parameters.first(victim.position)) {
      if (earlier.role == detail::Role::input) fixed += earlier.shape;
    }
    const auto shape = [](Index rows, Index cols) {
      return "3 of " + std::to_string(rows) + "×" + std::to_string(cols);
    };
    const std::string_view letters = victim.parameter.shape;
    const bool square = victim.position == 0 && letters.size() == 2 && letters[0] == letters[1];
    const std::string wanted = square ? "square" : shape(a.rows, a.cols);
    if (!letters.empty() && fixed.find(letters[0]) != std::string::npos)
      victim.expect_blamed(&Bytes::rows, a.rows - 1, {wanted, shape(a.rows - 1, a.cols)});
    if (square || (letters.size() == 2 && fixed.find(letters[1]) != std::string::npos))
      victim.expect_blamed(&Bytes::cols, a.cols - 1, {wanted, shape(a.rows, a.cols - 1)});
  });
}

TEST_P(ContractMisuse, MemoryThatCannotHoldTheOperand) {
  std::vector<double> host(1000);
  for_each_operand([&](const Victim& victim) {
    constexpr Index far = Index{1} << 61;
    victim.expect_blamed(&Bytes::count, -1, {"negative", "-1"});
    victim.expect_blamed(&Bytes::batch_stride, far, {std::to_string(far)});
    if (victim.layout.cols > 1) victim.expect_blamed(&Bytes::col_stride, far, {std::to_string(far)});
    victim.expect_blamed(nullptr, {"null"});
    victim.expect_blamed(victim.layout.data + 4, {"aligned"});
    if (backend != Backend::cpu) victim.expect_blamed(reinterpret_cast<std::byte*>(host.data()), {"reach"});
  });
}

TEST_P(ContractMisuse, AnOutputThatOverlapsItselfOrAnotherOperand) {
  for_each_operand([](const Victim& victim) {
    if (victim.parameter.role == detail::Role::input) return;
    victim.expect_blamed(&Bytes::batch_stride, 0, {"overlap"});
    if (victim.layout.cols > 1) victim.expect_blamed(&Bytes::col_stride, victim.layout.rows - 1, {"overlap"});
    for (std::size_t other = 0; other < victim.position; ++other) {
      if (victim.sound.operands.at(other).layout.empty()) continue;
      // The smaller moves into the larger, so it stays within reach; and off its start, which may mean in place.
      const auto collide = [&](detail::Request& request, Bytes& a) {
        Bytes& b = request.operands.at(other).layout;
        const bool smaller = a.rows * a.cols < b.rows * b.cols;
        const Index moved = size_of(request.operands.at(smaller ? victim.position : other).type);
        (smaller ? a : b).data = (smaller ? b : a).data + std::max<Index>(moved, sizeof(double));
      };
      victim.expect_blamed(collide, {"overlap", victim.sound.routine->parameters[other].name});
    }
  });
}

TEST_P(ContractMisuse, ReportsOrScratchThatDoNotSuffice) {
  for (const Trial& trial : trials(small_and_large, 3)) {
    const Operands operands(queue, dtype, trial.with({.scratch = ScratchFill::zeros}));
    const auto refuses = [&](std::span<std::byte> scratch, std::span<Report> reports, Words words) {
      return throws<InvalidArgument>([&] { detail::start(queue, operands.request, {{}, scratch, reports}); }, words)
             << trial.describe();
    };
    const std::size_t needed = operands.scratch().size();
    EXPECT_TRUE(refuses({}, operands.reports().first(2), {trial.example->routine, "reports for 3", "got 2"}));
    EXPECT_TRUE(refuses({}, {operands.request.operands[0].as<Report>().data, 3}, {"expected reports", "overlap"}));
    EXPECT_TRUE(
        refuses(operands.scratch().first(needed - 1), operands.reports(),
                {trial.example->routine, std::to_string(needed) + " bytes of scratch", std::to_string(needed - 1)}));
  }
}

VERLA_INSTANTIATE(ContractMisuse, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
