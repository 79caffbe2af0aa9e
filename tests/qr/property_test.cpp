// Properties of QR and least squares over generated cases.
#include <cmath>

#include "qr/fixture.hpp"
#include "support/property.hpp"

namespace verla::testing {
namespace {

class QrProperty : public WithProperties<QrFixture> {
 protected:
  [[nodiscard]] Shape any_shape() const { return {choose(1, effort(70, 40, 9)), choose(1, effort(40, 10, 5))}; }

  void choose_tuning() const {
    tuning_of<QrTuning>(queue).fused_order = choose(0, 1) * fused_order;
    tuning_of<HouseholderTuning>(queue).panel_width = choose(1, 9);
    tuning_of<HouseholderTuning>(queue).column_bytes =
        choose(3, 6) * tuning_of<HouseholderTuning>(queue).panel_width * traits(Dtype::complex128).bytes;
    tuning_of<HouseholderTuning>(queue).block = choose(1, 4) * tuning_of<HouseholderTuning>(queue).panel_width;
    tuning_of<HouseholderTuning>(queue).least_blocks = choose(1, 3);
    tuning_of<HouseholderTuning>(queue).reflector_block = choose(1, 40);
    tuning_of(queue).long_sum_rows = choose(2, 40);
    tuning_of(queue).piece_bytes = choose(0, 200'000);
  }

  static Trial any_factorization(const Dense& a) {
    const Index choice = choose(0, 2);
    const QrMode mode = choice == 0 ? all_qr_modes.at(choose(0, 2)) : QrMode::reduced;
    return qr_call(std::array{"factor_qr", "geqrf", "geqp3"}.at(choice), a, mode)
        .with({.input = any_layout(),
               .output = any_layout(),
               .in_place = true,
               .scratch = static_cast<ScratchFill>(choose(0, 3))});
  }

  const Index fused_order = tuning_of<QrTuning>(queue).fused_order;
};

TEST_P(QrProperty, AnyFamiliesPassInAnyShapeAndLayoutWithAnyBlocks) {
  holds([&] {
    choose_tuning();
    Generator source = any_generator();
    const std::vector<NamedMatrix> families = cut_families(source, any_shape());
    require(works(
        any_factorization(stack({families[choose(0, family_count - 1)], families[choose(0, family_count - 1)]}))));
  });
}

TEST_P(QrProperty, EntriesOfUnrelatedMagnitudesPass) {
  holds([&] {
    choose_tuning();
    const auto [m, n] = any_shape();
    Dense a = any_generator().gaussian(m, n);
    std::mt19937_64 engine(choose(0, 1'000'000));
    const Index deepest = choose(0, -std::ilogb(type.tiny * type.epsilon));
    const Index zeros_in_ten = choose(0, 9);
    for (Number& entry : a.entries) {
      entry *= static_cast<Index>(engine() % 10) < zeros_in_ten
                   ? 0
                   : std::ldexp(1.0, -static_cast<int>(engine() % (deepest + 1)));
    }
    // One entry of ordinary size keeps the rounding of R to subnormal numbers below the limit.
    a.entries[choose(0, m * n - 1)] = 1;
    require(works(any_factorization(rounded(a, dtype))));
  });
}

TEST_P(QrProperty, EveryRoutinePassesInAnyLayoutWithAnyBlocks) {
  holds([&] {
    choose_tuning();
    generator = any_generator();
    const char* routine = all_qr_routines.at(choose(0, all_qr_routines.size() - 1));
    const Shape shape = any_shape();
    require(works(gaussian_call(routine, shape, choose(1, 3))
                      .with({.input = any_layout(), .output = any_layout(), .in_place = true})));
  });
}

TEST_P(QrProperty, APowerOfTwoScalesRExactlyAndKeepsQ) {
  holds([&] {
    choose_tuning();
    generator = any_generator();
    const Trial call = gaussian_call("factor_qr", any_shape());
    const Index reach = std::ilogb(type.huge) - 50;
    const double scale = std::ldexp(1.0, static_cast<int>(choose(-reach, reach)));
    Results expected = run(call);
    require(is_right(call, expected));
    expected.outputs["r"] = expected["r"] * scale;
    require(same_bits(run(qr_call("factor_qr", call.given.inputs[0] * scale)), expected));
  });
}

VERLA_INSTANTIATE(QrProperty, targets());

}  // namespace
}  // namespace verla::testing
