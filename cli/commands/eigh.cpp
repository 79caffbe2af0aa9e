#include "commands/eigh.hpp"

#include <fmt/format.h>

#include <cmath>

#include "commands/not_hermitian.hpp"
#include "io/refusal.hpp"
#include "work.hpp"

namespace verla::cli {
namespace {

// The memory of a solve, in matrices: the input, its reduced copy and, with vectors, the result and two for merging.
constexpr double copies_with_vectors = 5;
constexpr double copies_without_vectors = 3;
constexpr double copies_with_b = 8;  // B, its factor and the standard problem beside

struct EighCommand : Factorization {
  const EighArguments& arguments;
  std::optional<Input>& second;

  template <Scalar T>
  void run() {
    if (second) return run_generalized<T>();
    const EighOptions chosen{.triangle = arguments.triangle, .subset = arguments.subset};
    if (arguments.values_only) {
      publish<T>(solve<T>({}, [&](MatrixView<T> a) { return eigvalsh(work.queue, a, chosen); }));
    } else {
      const Eigensystem<T> system = solve<T>({}, [&](MatrixView<T> a) { return eigh(work.queue, a, chosen); });
      output.save<T>("eigenvectors", work.queue, system.eigenvectors);
      publish<T>(system);
    }
  }

  template <Scalar T>
  void run_generalized() {
    const Dense<T> b = work.load<T>(second.value(), arguments.triangle);
    const GeneralizedOptions<T> chosen{
        .type = arguments.type, .triangle = arguments.triangle, .subset = arguments.subset, .rtol = arguments.rtol};
    const GeneralizedEigensystem<T> system = solve<T>(b.view, [&](MatrixView<T> a) {
      return arguments.values_only ? eigvalsh(work.queue, a, b.view, chosen) : eigh(work.queue, a, b.view, chosen);
    });
    if (!arguments.values_only) output.save<T>("eigenvectors", work.queue, system.eigenvectors);
    if (arguments.rtol) summary.ranks(system.ranks);
    publish<T>(system);
  }

  template <Scalar T, class Solver>
  auto solve(MatrixView<T> b, Solver solver) {
    const Dense<T> a = work.load<T>(input, arguments.triangle);
    try {
      return work.solve(check_limit<T>(a.view.rows), [&] { return solver(a.view); });
    } catch (const NumericalError& error) {
      for (const auto& [member, report] : error.failures()) {
        if (report.status != Status::not_hermitian) continue;
        if (second && is_hermitian(a.view.member(member))) refuse_not_hermitian(*second, b, b.count == 1 ? 0 : member);
        refuse_not_hermitian(input, a.view, member);
      }
      throw;
    }
  }

  /// By the library's own rule.
  template <Scalar T>
  [[nodiscard]] bool is_hermitian(MatrixView<T> a) const {
    try {
      eigvalsh(work.queue, a);
      return true;
    } catch (const NumericalError& error) {
      return error.failures().at(0).report.status != Status::not_hermitian;
    }
  }

  template <Scalar T, class Result>
  void publish(const Result& result) {
    output.save<Real<T>>("eigenvalues", work.queue, result.eigenvalues);
    const std::vector<std::string> files = output.commit();

    const std::vector<Real<T>> host = result.eigenvalues.to_host();
    const std::vector<double> values(host.begin(), host.end());
    std::vector<double> kept = values;
    std::erase(kept, INFINITY);
    summary.distribution("eigenvalues", kept, dtype_of<T>);
    if (options.json) summary.for_each_matrix("eigenvalues", values, {result.eigenvalues.size});
    summary.files(files);
  }
};

void require_subset(const Subset& subset, const Input& input) {
  const auto refuse = [](const std::string& message) { throw Refusal(message, "bad_usage"); };
  const Index n = input.header().rows;
  if (const auto* range = std::get_if<IndexRange>(&subset)) {
    if (0 <= range->first && range->first <= range->last && range->last < n) return;
    refuse(fmt::format("--subset-by-index: expected 0 <= FIRST <= LAST < {}, got {} and {}", n, range->first,
                       range->last));
  }
  if (const auto* interval = std::get_if<ValueInterval>(&subset)) {
    if (!(interval->low < interval->high))
      refuse(fmt::format("--subset-by-value: expected LOW < HIGH, got {} and {}", interval->low, interval->high));
    if (input.header().count() != 1)
      refuse("--subset-by-value takes a single matrix; for a stack, use --subset-by-index");
  }
}

/// Opens B, if there is one, and gives it and A one type.
std::optional<Input> open_second(const EighArguments& arguments, Options options, Input& a) {
  if (!arguments.b_path) return {};
  if (arguments.rtol && arguments.type != Pencil::a_over_b)
    throw Refusal("--rtol is for --type 1; see --help", "bad_usage");
  const bool transposed = options.read.transposed;
  options.read = arguments.b_read;
  options.read.transposed = transposed;
  options.read.square = true;
  std::optional<Input> b(std::in_place, *arguments.b_path, options);
  promote(a, *b);
  return b;
}

void require_matching(const Input& a, Input& b) {
  b.require_square();
  if (b.header().rows == a.header().rows && (b.header().stack.empty() || b.header().stack == a.header().stack)) return;
  throw Refusal(located(b.path(), b.header().line,
                        fmt::format("B does not match A ({}): expected its shape, or one matrix of its order, got {}",
                                    a.description(), b.description())));
}

}  // namespace

void run_eigh(const EighArguments& arguments, Options options, Summary& summary) {
  // Everything that the header decides comes before the device, since a GPU can take seconds to start.
  options.read.square = true;
  Input input(arguments.path, options);
  std::optional<Input> second = open_second(arguments, options, input);
  summary.input(input);
  if (second) summary.input(*second);
  input.require_memory(second                  ? copies_with_b + copies_to_write(options.format)
                       : arguments.values_only ? copies_without_vectors
                                               : copies_with_vectors + copies_to_write(options.format));
  input.require_square();
  if (second) require_matching(input, *second);
  require_subset(arguments.subset, input);

  std::vector<const Input*> inputs{&input};
  if (second) inputs.push_back(&*second);
  Output output(options, inputs);
  output.plan("eigenvalues", 1);
  output.plan("eigenvectors", 2, !arguments.values_only);

  const Work work(options, summary, static_cast<double>(input.header().count()) * std::pow(input.header().rows, 3));
  EighCommand command{{options, input, output, work, summary}, arguments, second};
  with_type(input.dtype(), [&]<class T>(T) { command.run<T>(); });
}

}  // namespace verla::cli
