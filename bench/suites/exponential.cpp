// The exponential of Gaussian matrices. No vendor's library has one, so its peers are in torch_expm.py and
// python_peers.py.
#include "verla/exponential.hpp"

#include "inputs.hpp"
#include "suites/suite.hpp"

namespace verla::bench {
namespace {

std::vector<std::string> exponential_cases(DeviceKind kind) {
  if (kind == DeviceKind::cpu) return {"expm:float64:20000x4", "expm:float64:500x32", "expm:float64:1000"};
  return {"expm:float32:1000000x3", "expm:float32:4096x32", "expm:float32:64x512", "expm:float64:4096"};
}

template <class T>
Result race_exponential(Rig& rig, const Case& wanted, const RaceOptions& race_options) {
  const Queue& queue = rig.queue();
  const Index count = wanted.shape.size() == 2 ? wanted.shape.front() : 1;
  const Index n = wanted.shape.back();
  const Buffer scratch(queue, geexp_scratch_size<T>(queue, n, count));
  const Matrix<T> a = gaussian_matrices<T>(queue, n, n, count, 1);
  const Matrix<T> x(queue, n, n, count);
  const Vector<Report> reports(queue, count);

  const auto solver = [&](const char* name, bool check) {
    const GeexpOptions options{.scratch = scratch, .reports = reports, .check = check};
    return Contender{name, [&, options] { geexp<T>(queue, a, x, options); },
                     [&, check] { expect_status(reports, check ? Status::ok : Status::unchecked); }};
  };
  Result result = run_race(rig, {[] {}, solver("Verla", true), solver("Verla unchecked", false), {}}, race_options);
  result.scratch_bytes = scratch.size;
  result.input_bytes = n * n * count * Index{sizeof(T)};
  return result;
}

Result run_exponential(Rig& rig, const Case& wanted, const RaceOptions& options) {
  if (wanted.shape.empty() || wanted.shape.size() > 2) wanted.reject("the shape N or COUNTxN");
  if (!wanted.input.empty()) wanted.reject("no kind of input");
  return wanted.with_type([&]<class T>() { return race_exponential<T>(rig, wanted, options); });
}

}  // namespace

Suite exponential_suite() { return {{"expm"}, "expm:DTYPE:[COUNTx]N", exponential_cases, run_exponential}; }

}  // namespace verla::bench
