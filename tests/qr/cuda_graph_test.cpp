// QR on the caller's own CUDA stream: ordering with the caller's work, and graphs.
#include "support/cuda_stream.hpp"

#include "qr/fixture.hpp"

namespace verla::testing {
namespace {

class QrCudaStream : public WithCudaStream<QrFixture> {
 protected:
  [[nodiscard]] QrShapes shapes() const { return effort<QrShapes>({{7, 5}, {100, 70}, {2500, 6}}, {}, both_qr_paths); }
};

TEST_P(QrCudaStream, ACallNeitherWaitsForTheStreamNorOvertakesIt) {
  if (is_light_run()) GTEST_SKIP() << "compute-sanitizer makes launches wait";
  for (const QrShape shape : both_qr_paths) {
    for (const QrRoutine routine : all_qr_routines) {
      const QrCall call = gaussian_call(routine, shape);
      const QrProblem source(wrapped, dtype, call);
      const QrProblem problem(wrapped, dtype, gaussian_call(routine, shape));
      // The driver may wait while it loads a kernel for the first time.
      problem.launch(wrapped, {problem.take_inputs(wrapped, QrProblem(wrapped, dtype, gaussian_call(routine, shape)))})
          .wait();
      {
        const Gate shut(stream.get(), std::chrono::seconds(10));
        std::ignore = problem.take_inputs(wrapped, source);
        EXPECT_FALSE(problem.launch(wrapped).done()) << call.describe();
      }
      EXPECT_TRUE(is_right(call, problem.answer()));
    }
  }
}

TEST_P(QrCudaStream, AGraphReplaysOnNewInput) {
  for (const QrShape shape : shapes()) {
    for (const QrRoutine routine : all_qr_routines) {
      const Request request{.scratch = shape.cols % 2 == 0 ? ScratchFill::junk : ScratchFill::pool};
      QrCall call = gaussian_call(routine, shape, 2).with(request);
      const QrProblem problem(wrapped, dtype, call);
      const auto graph = capture([&] { problem.launch(wrapped); });
      const auto replay = [&] {
        problem.take_inputs(wrapped, QrProblem(wrapped, dtype, call)).wait();
        cuda_call(cudaGraphLaunch(graph.get(), stream.get()));
        return problem.answer();
      };
      call.a = call.a * infinity;
      EXPECT_TRUE(is_refused(replay(), Status::non_finite_input)) << call.describe();
      // The second member has another rank, which a graph must not have fixed when it was captured.
      call = gaussian_call(routine, shape, 2).with(request);
      if (call.tau.count == 0) call.a = stack({call.a.member(0), Dense(shape.rows, shape.cols, 1, 1.0)});
      const QrAnswer answer = replay();
      EXPECT_TRUE(is_right(call, answer));
      EXPECT_TRUE(same_bits(answer, run(call))) << call.describe();
    }
  }
}

TEST_P(QrCudaStream, TheValueLevelRefusesToBeCaptured) {
  const GuardedArray held(wrapped, Dtype::float64, identity(4));
  const MatrixView<double> a = held.view<double>();
  std::ignore = capture([&] {
    EXPECT_TRUE(throws<InvalidArgument>([&] { qr(wrapped, a); }, {"qr"}));
    EXPECT_TRUE(throws<InvalidArgument>([&] { pivoted_qr(wrapped, a); }, {"pivoted_qr"}));
    EXPECT_TRUE(throws<InvalidArgument>([&] { lstsq(wrapped, a, a); }, {"lstsq"}));
    EXPECT_TRUE(throws<InvalidArgument>([&] { check_qr(wrapped, a, a, a); }, {"check_qr"}));
  });
}

VERLA_INSTANTIATE(QrCudaStream, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cuda}));

}  // namespace
}  // namespace verla::testing
