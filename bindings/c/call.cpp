#include "call.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "runtime/host/ieee_mode.hpp"
#include "runtime/layout.hpp"

namespace verla::c {
namespace {

// It has a fixed size, so that reporting a lack of memory needs none.
thread_local std::array<char, 1024> last_message;

verla_status fail(verla_status status, const char* message) {
  std::snprintf(last_message.data(), last_message.size(), "%s", message);
  return status;
}

}  // namespace

verla_status Call::run(const char* routine, const std::function<void(const Call&)>& work) noexcept {
  const detail::cpu::IeeeMode mode;
  try {
    work(Call(routine));
    last_message.front() = 0;
    return VERLA_SUCCESS;
  } catch (const InvalidArgument& error) {
    return fail(VERLA_INVALID_ARGUMENT, error.what());
  } catch (const NumericalError& error) {
    return fail(VERLA_NUMERICAL_ERROR, error.what());
  } catch (const OutOfMemory& error) {
    return fail(VERLA_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return fail(VERLA_OUT_OF_MEMORY, "out of host memory");
  } catch (const DeviceError& error) {
    return fail(VERLA_DEVICE_ERROR, error.what());
  } catch (const std::exception& error) {
    return fail(VERLA_INTERNAL_ERROR, error.what());
  }
}

void Call::expect_between(const char* name, std::int32_t value, int first, int last) const {
  if (value < first || value > last)
    reject(name + (", from " + std::to_string(first) + " to " + std::to_string(last)), std::to_string(value));
}

void Call::expect_shape(const Operand& operand, Index rows, Index cols, Index count) const {
  detail::expect_shape(routine_, operand.name, detail::raw(operand), rows, cols, count);
}

Type Call::type(std::int32_t code) const {
  expect_between("a verla_type", code, VERLA_FLOAT16, VERLA_INT64);
  return static_cast<Type>(code - VERLA_FLOAT16);
}

Operand Call::operand(const char* name, const verla_view* view, std::optional<Type> expected) const {
  const auto& [data, code, rows, cols, row_stride, col_stride, count, batch_stride] = present(name, view);
  const Operand read{
      {{static_cast<std::byte*>(data), rows, cols, row_stride, col_stride, count, batch_stride}, type(code)}, name};
  if (expected && read.type != expected)
    reject(name + (" of " + std::string(to_string(*expected))), std::string(to_string(read.type)));
  detail::expect_valid(routine_, name, detail::raw(read));
  return read;
}

Operand Call::vector(const char* name, const verla_view* view, std::optional<Type> expected) const {
  const Operand read = operand(name, view, expected);
  expect_shape(read, read.layout.rows, 1, read.layout.count);
  return read;
}

void Call::expect_apart(std::initializer_list<Operand> inputs, std::initializer_list<Operand> outputs) const {
  const auto expect_clear_of = [&](const Operand& output, std::span<const Operand> others) {
    for (const Operand& other : others) {
      if (!other.layout.empty() && detail::overlap(detail::raw(output), detail::raw(other)))
        reject(output.name + std::string(" apart from ") + other.name, "memory that they share");
    }
  };
  for (const Operand& output : outputs) {
    if (output.layout.empty()) continue;
    if (!detail::has_distinct_elements(detail::raw(output)))
      reject(output.name + std::string(" with distinct entries"), "strides that repeat some");
    expect_clear_of(output, inputs);
    expect_clear_of(output, {outputs.begin(), &output});
  }
}

void Call::read_options(const void* given, std::size_t given_size, void* known, std::size_t known_size) const {
  constexpr std::size_t largest = 4096;
  if (given_size < sizeof(std::size_t) || given_size > largest)
    reject("options whose size is set to their sizeof", std::to_string(given_size));
  const std::size_t shared = std::min(given_size, known_size);
  std::memcpy(known, given, shared);
  const auto* const bytes = static_cast<const char*>(given);
  if (std::any_of(bytes + shared, bytes + given_size, [](char byte) { return byte != 0; }))
    reject("the options of version " + std::string(version()), "one of a later version");
}

void Call::complete_reporting(const Queue& queue, const detail::Request& request, verla_report* reports, Index* indices,
                              double* rconds) {
  using namespace detail;
  const bool in_place = std::ranges::count(request.routine->parameters, Role::update, &Parameter::role) > 0;
  const std::vector<Report> found =
      detail::complete(queue, request, in_place ? Delivery::always : Delivery::if_all_succeed);
  const bool delivered =
      in_place || request.routine->kind == Kind::judge || std::ranges::all_of(found, succeeded, &Report::status);
  if (reports != nullptr) {
    std::ranges::transform(found, reports, [&](const Report& report) {
      return delivered || !succeeded(report.status) ? translated(report) : verla_report{};
    });
  }
  if (indices != nullptr) {
    std::ranges::transform(found, indices,
                           [](const Report& report) { return report.status == Status::not_run ? -1 : report.index; });
  }
  if (rconds != nullptr) {
    std::ranges::transform(found, rconds,
                           [](const Report& report) { return report.status == Status::not_run ? NAN : report.rcond; });
  }
  demand_success(request.caller, found);
}

Operand Spares::matrices(Type type, Index rows, Index cols) {
  const Index count = a_.layout.count;
  std::byte* const memory = memory_.emplace_back(detail::checked_product({rows, cols, count, size_of(type)})).data();
  return {{column_major(memory, rows, cols, count), type}, ""};
}

VectorView<Index> Spares::ranks(Index* given) {
  if (given == nullptr) ranks_.resize(a_.layout.count);
  return contiguous(given != nullptr ? given : ranks_.data(), 1, a_.layout.count);
}

}  // namespace verla::c

const char* verla_message() { return verla::c::last_message.data(); }
