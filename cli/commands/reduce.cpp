#include "commands/reduce.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>

#include "commands/devices.hpp"
#include "io/refusal.hpp"
#include "output.hpp"
#include "sparse_input.hpp"
#include "verla/error.hpp"

namespace verla::cli {
namespace {

/// An entry's coordinates and value, on the host and on the device, and what sorting them takes.
constexpr double bytes_for_each_entry = 160;

/// A result on the device and on the host; and as part of the JSON object.
constexpr double bytes_for_each_result = 48;
constexpr double json_bytes_for_each_result = 128;

constexpr Index results_shown = 10;

template <class R>
auto widened(R result) {
  if constexpr (std::is_integral_v<R>) {
    return Index{result};
  } else {
    return static_cast<Computed<R>>(result);
  }
}

struct ReduceCommand {
  const ReduceArguments& arguments;
  const Options& options;
  Output& output;
  Summary& summary;

  /// Files and JSON have no 16-bit types, so results of those are widened, exactly.
  template <class R>
  void publish(const Vector<R>& results) const {
    using Wide = decltype(widened(R{}));
    std::vector<Wide> host;
    for (const R result : results.to_host()) host.push_back(widened(result));
    const Array array{host.data(), dtype_of<Wide>,
                      arguments.reduction.axis ? std::vector{results.size} : std::vector<Index>{}};
    output.stage("result", array);
    const std::vector<std::string> files = output.commit();
    if (options.json) {
      if constexpr (std::is_integral_v<R>) {
        summary.for_each_matrix("result", host, array.shape);
      } else {
        summary.numbers("result", std::vector<std::complex<double>>(host.begin(), host.end()), array.shape,
                        is_complex<Wide>);
      }
    }
    show(array);
    summary.files(files);
  }

  void show(const Array& results) const {
    const std::optional<int> axis = arguments.reduction.axis;
    for (Index i = 0; i < std::min(results.rows(), results_shown); ++i)
      summary.line(axis ? fmt::format("{} {}", axis == 0 ? "column" : "row", i + 1) : "result", results.text(i, 0));
    if (results.rows() > results_shown)
      summary.line("", fmt::format("and {} more, which -o and --json give", results.rows() - results_shown));
  }
};

/// The library's integers wrap. The same reduction in float64 comes near enough to show that.
template <class R>
void refuse_wrapped(const Queue& queue, const Coordinates& entries, const sparse::Reduction& reduction,
                    const std::vector<R>& results) {
  const auto a = sparse::Matrix::copy(queue, entries.rounded());
  const std::vector<double> estimates = sparse::reduce<double>(queue, a, reduction).to_host();
  const double half_range = std::ldexp(1.0, std::numeric_limits<R>::digits);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (std::abs(estimates[i] - static_cast<double>(results[i])) > half_range) {
      throw InvalidArgument(fmt::format("a result of about {:.3g} overflows {}; give --dtype float64", estimates[i],
                                        to_string(type_of<R>)));
    }
  }
}

void reduce_file(const ReduceArguments& arguments, const Options& options, Summary& summary) {
  Input input(arguments.path, options);
  const Header& header = input.header();
  const sparse::Reduction& reduction = arguments.reduction;
  const Type type = arguments.type.value_or(default_type(header));
  input.use_type(to_string(type));
  summary.input(input);
  if (!header.stack.empty())
    throw Refusal(located(input.path(), 0, "expected one matrix, got a " + input.description()));
  const Type narrow = sparse::result_type(type, reduction);
  const Type result_type = arguments.wide ? wide_type(narrow) : narrow;
  const bool may_wrap =
      (type == Type::int32 || type == Type::int64) && sparse::result_type(Type::float64, reduction) == Type::float64;

  const auto rows = static_cast<double>(header.rows);
  const auto cols = static_cast<double>(header.cols);
  const double results = !reduction.axis ? 1 : reduction.axis == 0 ? cols : rows;
  input.require_bytes(bytes_for_each_entry * (header.stored ? static_cast<double>(*header.stored) : rows * cols) +
                      (bytes_for_each_result + (options.json ? json_bytes_for_each_result : 0)) * results);
  Output output(options, {&input});
  output.plan("result", 1);

  const Queue queue = open_device(options, summary);
  Coordinates entries(input, type);
  input.read(entries);
  if (entries.underflows() > 0)
    summary.note(fmt::format("entries that underflow to zero in {}: {}", to_string(type), entries.underflows()));

  const auto start = std::chrono::steady_clock::now();
  const auto a = sparse::Matrix::copy(queue, entries.view());
  with_type(result_type, [&]<class R>() {
    const Vector<R> result = sparse::reduce<R>(queue, a, reduction);
    if constexpr (std::is_integral_v<R>) {
      if (may_wrap) refuse_wrapped(queue, entries, reduction, result.to_host());
    }
    summary.seconds(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    summary.json().set("status", to_string(Status::ok));
    summary.json().set("result_dtype", to_string(result_type));
    const std::string of = reduction.map == sparse::Map::none ? "" : fmt::format(" of {}", to_string(reduction.map));
    summary.line("reduction", fmt::format("{}{}, as {}", to_string(reduction.operation), of, to_string(result_type)));
    ReduceCommand{arguments, options, output, summary}.publish(result);
  });
}

}  // namespace

void run_reduce(const ReduceArguments& arguments, const Options& options, Summary& summary) {
  try {
    reduce_file(arguments, options, summary);
  } catch (const InvalidArgument& error) {  // such as the maximum of complex numbers
    throw Refusal(located(arguments.path, 0, error.what()));
  }
}

}  // namespace verla::cli
