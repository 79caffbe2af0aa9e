// The routines of QR and least squares, for the contract suite.
#include "contract/example.hpp"
#include "qr/fixture.hpp"

namespace verla::testing {
namespace {

Example qr_example(const char* routine, const char* variant, QrRoutine kind, QrMode mode = QrMode::reduced) {
  const auto make = [=](Generator& generator, Dtype dtype, Shape shape, Index count) {
    const QrCall call = gaussian_call(generator, dtype, kind, {shape.rows, shape.cols}, count);
    const Index inner = std::min(shape.rows, shape.cols);
    Case made{{call.a}, {{'i', inner}, {'j', mode == QrMode::r ? 0 : inner}}};
    if (kind == QrRoutine::ungqr || kind == QrRoutine::unmqr) made.inputs.push_back(call.tau);
    if (kind == QrRoutine::unmqr || kind == QrRoutine::gelsy) made.inputs.push_back(call.b);
    return made;
  };
  const auto error = [=](const Case& given, const Outputs& found, Dtype dtype) {
    const std::map<std::string, Slot> slots{{"packed", Slot::a},
                                            {"q", kind == QrRoutine::ungqr ? Slot::a : Slot::q},
                                            {"r", Slot::r},
                                            {"tau", Slot::tau},
                                            {"product", Slot::b},
                                            {"x", Slot::x},
                                            {"residual_norms", Slot::residual_norms},
                                            {"pivots", Slot::pivots},
                                            {"ranks", Slot::ranks}};
    QrAnswer answer;
    for (const auto& [name, output] : found) answer.outputs[slots.at(name)] = output;
    return error_of({kind, given.inputs[0], given.inputs[given.inputs.size() / 2], given.inputs.back(), mode}, answer,
                    dtype) /
           qr_limit;
  };
  return {routine, variant, make, error, kind != QrRoutine::gelsy};
}

const Example qr_examples[]{qr_example("factor_qr", "", QrRoutine::factor_qr),
                            qr_example("factor_qr", ", R alone", QrRoutine::factor_qr, QrMode::r),
                            qr_example("pivoted_qr", "", QrRoutine::geqp3),
                            qr_example("pivoted_qr", ", R alone", QrRoutine::geqp3, QrMode::r),
                            qr_example("geqrf", "", QrRoutine::geqrf),
                            qr_example("geqp3", "", QrRoutine::geqp3),
                            qr_example("ungqr", "", QrRoutine::ungqr),
                            qr_example("unmqr", "", QrRoutine::unmqr),
                            qr_example("gelsy", "", QrRoutine::gelsy)};

const Example factors_from_elsewhere(
    "check_qr", "",
    [](Generator& generator, Dtype dtype, Shape shape, Index count) {
      const QrCall call = gaussian_call(generator, dtype, QrRoutine::factor_qr, {shape.rows, shape.cols}, count);
      const QrAnswer factors = run_call(Queue(Device::cpu()), dtype, call);
      return Case{{call.a, factors[Slot::q], factors[Slot::r]}};
    },
    [](const Case& given, const Outputs&, Dtype dtype) {
      return qr_error(given.inputs[0], given.inputs[1], given.inputs[2], dtype) / qr_limit;
    });

}  // namespace
}  // namespace verla::testing
