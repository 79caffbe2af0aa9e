// The declared routines: their declarations, and the one entry to them all.
#include "library/routines.hpp"

#include <nanobind/stl/pair.h>

#include "messages.hpp"
#include "module.hpp"
#include "routine/entry.hpp"

namespace verla::python {
namespace {

using detail::Request;
using detail::Routine;

/// What a call is told beside its operands.
struct Settings {
  const Routine* routine;
  const char* caller;
  std::array<double, Request::most_options> options;
  bool check;
  std::uint64_t seed;

  Settings(std::string_view name, const std::string& called, const std::vector<double>& numbers, bool checked,
           std::uint64_t probe_seed)
      : routine(&detail::find_routine(name)), caller(lasting(called)), options{}, check(checked), seed(probe_seed) {
    if (numbers.size() != routine->options.size()) throw InvalidArgument("expected a number for each option");
    std::ranges::copy(numbers, options.begin());
  }

  [[nodiscard]] Request request(std::size_t operands) const {
    if (operands != routine->parameters.size()) throw InvalidArgument("expected an array for each operand");
    Request made(*routine);
    made.caller = caller;
    made.options = options;
    made.check = check;
    made.seed = seed;
    return made;
  }

  /// The numbers of a batch arrive as one vector.
  [[nodiscard]] Request request(const std::vector<const Array*>& operands) const {
    Request made = request(operands.size());
    for (std::size_t k = 0; k < operands.size(); ++k) {
      MatrixView<std::byte> a = operands[k]->layout;
      if (routine->parameters[k].shape.empty()) a = {a.data, 1, 1, 1, 1, a.rows, a.row_stride};
      made.operands.at(k) = {a, operands[k]->type};
    }
    return made;
  }
};

/// Gives the address of that many bytes from the caller's own allocator. Without one, the queue's pool serves.
using Allocator = const std::optional<nb::callable>&;

Array room_for_reports(const HeldQueue& queue, Index count, Allocator allocator) {
  const Index bytes = count * Index{sizeof(Report)};
  const Array shape{column_major<std::byte>(nullptr, bytes / Index{sizeof(std::int32_t)}, 1), Type::int32};
  if (!allocator) return shape.twin(*queue);
  auto* const memory = std::bit_cast<std::byte*>(nb::cast<std::uintptr_t>((*allocator)(bytes)));
  return {column_major(memory, shape.layout.rows, 1), Type::int32};
}

HeldEvent start_routine(const HeldQueue& queue, const Settings& settings, const std::vector<const Array*>& operands,
                        const Array* reports, bool throws, Allocator allocator) {
  const Request request = settings.request(operands);
  detail::Submission submission{.throws = throws};
  if (reports != nullptr) submission.reports = reports->reports();
  const bool needs_scratch = allocator && reports != nullptr;  // only a plain routine goes without reports
  if (const Index bytes = needs_scratch ? detail::scratch_size(*queue, request) : 0; bytes > 0) {
    const auto address = Detached::with_gil([&] { return nb::cast<std::uintptr_t>((*allocator)(bytes)); });
    submission.scratch = {std::bit_cast<std::byte*>(address), static_cast<std::size_t>(bytes)};
  }
  return hand_over(queue, detail::start(*queue, request, submission));
}

/// The status and the index of each member's report.
std::vector<std::pair<int, int>> recover_routine(const HeldQueue& queue, const Settings& settings,
                                                 const std::vector<const Array*>& operands, const Array& reports) {
  std::vector<std::pair<int, int>> verdicts;
  for (const Report& report : detail::recover(*queue, settings.request(operands), reports.reports()))
    verdicts.emplace_back(static_cast<int>(report.status), report.index);
  return verdicts;
}

/// For a call that will run later, where its arguments could no longer be refused in Python.
void validate_sizes(const Settings& settings, const std::vector<std::pair<Index, Index>>& sizes, Index count,
                    bool is_complex) {
  const Type type = is_complex ? Type::complex128 : Type::float64;
  Request request = settings.request(sizes.size());
  for (std::size_t k = 0; k < sizes.size(); ++k)
    request.operands.at(k) = {column_major<std::byte>(nullptr, sizes[k].first, sizes[k].second, count), type};
  if (settings.routine->validate != nullptr) settings.routine->validate(request);
}

/// The kind; each operand's name, letters and entries, for the inputs and for the outputs; and the options.
auto declaration_of(std::string_view name) {
  constexpr std::array kinds{"checked", "judge", "plain"};
  constexpr std::array entries{"scalars", "reals", "indices", "complexes"};
  const Routine& routine = detail::find_routine(name);
  std::vector<std::tuple<const char*, std::string_view, const char*>> inputs;
  auto outputs = inputs;
  for (const detail::Parameter& each : routine.parameters) {
    (each.role == detail::Role::input ? inputs : outputs)
        .emplace_back(each.name, each.shape, entries.at(static_cast<std::size_t>(each.entries)));
  }
  std::vector<std::pair<const char*, double>> options;
  options.reserve(routine.options.size());
  for (const detail::Option& each : routine.options) options.emplace_back(each.name, each.fallback);
  return std::tuple(kinds.at(static_cast<std::size_t>(routine.kind)), inputs, outputs, options);
}

}  // namespace

void bind_routines(nb::module_& module) {
  const nb::arg given;
  const auto optional = nb::arg().none();
  nb::class_<Settings>(module, "Settings")
      .def(nb::init<std::string_view, const std::string&, const std::vector<double>&, bool, std::uint64_t>())
      .def("validate", validate_sizes);
  module.def("routines", [] {
    std::vector<const char*> names;
    for (const Routine* routine : detail::routines()) names.push_back(routine->name);
    return names;
  });
  module.def("declaration", declaration_of);
  module.def("room_for_reports", room_for_reports, given, given, optional);
  module.def("start", start_routine, given, given, given, optional, given, optional, WithoutGil());
  module.def("recover", recover_routine, WithoutGil());
  module.def("describe_failures", describe_failures);
  module.def("describe_refusal", describe_refusal);
  module.def("check_limit",
             [](Index rows, bool single) { return single ? check_limit<float>(rows) : check_limit<double>(rows); });
  module.attr("default_seed") = default_seed;
}

}  // namespace verla::python
