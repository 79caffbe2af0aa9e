#include <algorithm>
#include <cstring>
#include <random>

#include "contract/fixture.hpp"

namespace verla::testing {
namespace {

using detail::Entries, detail::Kind, detail::Parameter, detail::Role;

std::vector<const Example*>& registered_examples() {
  static std::vector<const Example*> examples;
  return examples;
}

/// Scratch may have any alignment.
constexpr Index scratch_misalignment = 3;

std::vector<std::byte> scratch_contents(Index size, ScratchFill fill) {
  std::vector<std::byte> bytes(size, fill == ScratchFill::nan ? std::byte{0xff} : std::byte{0});
  if (fill == ScratchFill::junk) {
    std::mt19937_64 engine(size);
    for (Index at = 0; at < size; at += 8) {
      const std::uint64_t word = engine();
      std::memcpy(&bytes[at], &word, std::min<Index>(8, size - at));
    }
  }
  return bytes;
}

/// Reports that claim success, as a reused buffer would: the library must not leave them so.
std::vector<std::byte> stale_reports(Index count) {
  const std::vector<Report> reports(count, Report{Status::ok, 0, 0});
  const auto bytes = std::as_bytes(std::span(reports));
  return {bytes.begin(), bytes.end()};
}

Type type_of_operand(const Parameter& parameter, Dtype dtype) {
  if (parameter.entries == Entries::indices) return Type::int64;
  if (parameter.entries == Entries::complexes)
    return traits(dtype).real == Dtype::float32 ? Type::complex64 : Type::complex128;
  return element_type(parameter.entries == Entries::reals ? traits(dtype).real : dtype);
}

}  // namespace

Case Case::member(Index b) const {
  Case one{{}, sizes, options};
  for (const Dense& input : inputs) one.inputs.push_back(input.member(b));
  return one;
}

Example::Example(const char* routine_name, const char* variant, Make maker, Error measure, bool with_probes)
    : routine(routine_name),
      name(routine + std::string(variant)),
      make(std::move(maker)),
      error(std::move(measure)),
      draws_probes(with_probes) {
  registered_examples().push_back(this);
}

const std::vector<const Example*>& Example::all() { return registered_examples(); }

const Example& Example::first_of(std::string_view routine_name) {
  return **std::ranges::find(all(), routine_name, &Example::routine);
}

std::string Trial::describe() const {
  return example->name + " of " + std::to_string(count()) + " of " + std::to_string(given.inputs[0].rows) + "×" +
         std::to_string(given.inputs[0].cols) + ", layouts " + std::to_string(static_cast<int>(request.input)) +
         " and " + std::to_string(static_cast<int>(request.output)) + (request.in_place ? ", in place" : "");
}

Results Results::member(Index b) const {
  Results one{{}, {reports.at(b)}};
  for (const auto& [name, output] : outputs) one.outputs[name] = output.member(b);
  return one;
}

Operands::Operands(const Queue& queue, Dtype dtype, const Trial& trial) : request(trial.routine()), trial_(trial) {
  std::map<char, Index> sizes = trial.given.sizes;
  for (std::size_t i = 0; const Parameter& parameter : request.routine->parameters) {
    const bool is_input = parameter.role == Role::input;
    const auto extent = [&](std::size_t axis) -> Index {
      if (axis >= parameter.shape.size()) return 1;
      if (is_input)
        return sizes[parameter.shape[axis]] = axis == 0 ? trial.given.inputs[i].rows : trial.given.inputs[i].cols;
      return parameter.shape[axis] == 'k' ? std::min(sizes['m'], sizes['n']) : sizes.at(parameter.shape[axis]);
    };
    // An index that is used before it was written must lead far out of bounds.
    const bool is_wild = parameter.entries == Entries::indices && trial.request.scratch == ScratchFill::junk;
    const Dense stale(extent(0), extent(1), trial.count(), is_wild ? 0x1p50 : stale_output);
    const std::size_t source =
        parameter.source != nullptr && trial.request.in_place ? request.position(parameter.source) : i;
    if (source != i && request.rows(parameter.source) == stale.rows && request.cols(parameter.source) == stale.cols) {
      arrays_.push_back(arrays_[source]);
    } else {
      arrays_.push_back(std::make_shared<GuardedArray>(queue, type_of_operand(parameter, dtype),
                                                       is_input ? trial.given.inputs[i] : stale,
                                                       i == 0 ? trial.request.input : trial.request.output));
    }
    request.operands.at(i) = arrays_.back()->any_view();
    ++i;
  }
  for (const auto& [name, value] : trial.given.options) request.set(name, value);
  request.checked_as(trial.request);
  if (trial.request.reports) reports_.emplace(queue, stale_reports(trial.count()));
  if (trial.request.scratch != ScratchFill::pool)
    scratch_.emplace(queue, scratch_contents(detail::scratch_size(queue, request), trial.request.scratch),
                     scratch_misalignment);
}

std::span<Report> Operands::reports() const {
  if (!reports_) return {};
  return {reinterpret_cast<Report*>(reports_->span().data()), reports_->span().size() / sizeof(Report)};
}

Event Operands::launch(const Queue& queue, const std::vector<Event>& after) const {
  return detail::start(queue, request, {after, scratch(), reports()});
}

Event Operands::take_inputs(const Queue& queue, const Operands& source, const Ordering& ordering) const {
  Event last;
  for (std::size_t i = 0; i < trial_.given.inputs.size(); ++i)
    last = queue.copy_raw(detail::raw(source.request.operands.at(i)), detail::raw(request.operands.at(i)), ordering);
  return last;
}

Results Operands::results() const {
  if (scratch_) std::ignore = scratch_->read();
  Results found{{}, std::vector<Report>(reports().size())};
  if (reports_) std::ranges::copy(reports_->read(), std::as_writable_bytes(std::span(found.reports)).begin());
  for (std::size_t i = trial_.given.inputs.size(); i < arrays_.size(); ++i)
    found.outputs[request.routine->parameters[i].name] = arrays_[i]->read();
  return found;
}

void Operands::expect_inputs_kept() const {
  for (std::size_t i = 0; i < trial_.given.inputs.size(); ++i) {
    if (std::ranges::count(arrays_, arrays_[i]) > 1) continue;
    EXPECT_TRUE(identical(arrays_[i]->read(), rounded(trial_.given.inputs[i], arrays_[i]->any_view().type)))
        << trial_.describe() << " changed input " << i;
  }
}

std::vector<Trial> Contract::trials(Shape shape, Index count) {
  std::vector<Trial> all;
  for (const Example* example : Example::all()) all.push_back({example, example->make(generator, dtype, shape, count)});
  return all;
}

std::vector<Trial> Contract::trials(const Shapes& shapes, Index count) {
  std::vector<Trial> all;
  for (const Shape shape : shapes) std::ranges::move(trials(shape, count), std::back_inserter(all));
  return all;
}

Results run_trial(const Queue& queue, Dtype dtype, const Trial& trial) {
  const Operands operands(queue, dtype, trial);
  operands.launch(queue).wait();
  operands.expect_inputs_kept();
  return operands.results();
}

Results Contract::call(const char* routine, std::vector<Dense> inputs, const CallOptions& options) const {
  for (Dense& input : inputs) input = rounded(input, dtype);
  return run(Trial::of(routine, {std::move(inputs), {}, options}));
}

Verdict Contract::is_right(const Trial& trial, const Results& results, std::optional<Status> wanted) const {
  const Kind kind = trial.routine().kind;
  const bool empty = trial.given.inputs[0].entries.empty();
  const Status expected = wanted.value_or(
      kind == Kind::judge || (kind == Kind::checked && trial.request.check) ? Status::ok : Status::unchecked);
  if (std::ssize(results.reports) != trial.count())
    return ::testing::AssertionFailure() << results.reports.size() << " reports";
  for (Index b = trial.count() - 1; b >= 0; --b) {
    const Status status = results.reports[b].status;
    const bool measured = (trial.count() - 1 - b) % (trial.count() / 50 + 1) == 0;
    const double error = measured ? trial.example->error(trial.given.member(b), results.member(b).outputs, dtype) : 0;
    if ((status == expected || (empty && status == Status::ok)) && error < 1) continue;
    return ::testing::AssertionFailure() << trial.describe() << ", member " << b << ": " << to_string(status)
                                         << ", and off by " << error << " of the limit";
  }
  return ::testing::AssertionSuccess();
}

void Contract::on_both_routes(const std::function<void()>& test) const {
  const detail::Tuning fastest = tuning_of(queue);
  test();
  SCOPED_TRACE("with tiny blocks");
  force_tuning_down(queue);
  test();
  tuning_of(queue) = fastest;
}

Verdict same_bits(const Results& first, const Results& second) {
  for (const auto& [name, output] : first.outputs) {
    if (!identical(output, second.outputs.at(name))) return ::testing::AssertionFailure() << name << " differs";
  }
  return same_bits(Answer{{}, {}, first.reports}, Answer{{}, {}, second.reports});
}

Verdict is_refused(const Trial& trial, const Results& results) {
  if (succeeded(results.reports.at(0).status)) return ::testing::AssertionFailure() << trial.describe() << " succeeded";
  for (const Parameter& parameter : trial.routine().parameters) {
    if (parameter.role != Role::input && parameter.entries != Entries::indices &&
        !all_nan(results.outputs.at(parameter.name)))
      return ::testing::AssertionFailure() << trial.describe() << ": " << parameter.name << " holds numbers";
  }
  return ::testing::AssertionSuccess();
}

Verdict is_told(const Results& results, Status status, Index index) {
  const Report& report = results.reports.at(0);
  if (report.status != status || report.index != index)
    return ::testing::AssertionFailure() << "it is " << to_string(report.status) << ", with index " << report.index;
  for (const auto& [name, output] : results.outputs) {
    if (name == "ranks" ? rank_of(results) != -1 : name != "pivots" && name != "order" && !all_nan(output))
      return ::testing::AssertionFailure() << name << " holds numbers";
  }
  return ::testing::AssertionSuccess();
}

}  // namespace verla::testing
