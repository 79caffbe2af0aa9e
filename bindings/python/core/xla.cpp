// The handlers that XLA calls for JAX, on its own threads and never with the GIL. verla/_jax/foreign.py makes the
// calls.
#include <charconv>
#include <map>
#include <mutex>

#include "library/routines.hpp"
#include "messages.hpp"
#include "module.hpp"
#include "routine/entry.hpp"
#include "xla_abi.hpp"

namespace verla::python {
namespace {

/// The latest minor version whose records xla_abi.hpp was compared with.
constexpr int known_minor_version = 4;

/// Up to here further threads would cost more than they save.
constexpr Index small_entries = 4096;

/// What XLA reported, on its way back to XLA.
struct Passed {
  xla::Error* error;
};

void expect(xla::Error* error) {
  if (error != nullptr) throw Passed{error};
}

std::string_view attribute(const xla::Frame& frame, std::string_view name) {
  const xla::Attributes& all = frame.attributes;
  for (std::int64_t k = 0; k < all.count; ++k) {
    if (std::string_view(all.names[k]->data, all.names[k]->size) == name)
      return {all.values[k]->data, all.values[k]->size};
  }
  throw InvalidArgument("expected the attribute " + std::string(name));
}

/// Unsigned integers, with spaces between them.
std::vector<std::uint64_t> numbers_in(std::string_view text) {
  std::vector<std::uint64_t> numbers;
  for (std::size_t at = 0; at < text.size(); ++at) {
    at = static_cast<std::size_t>(
        std::from_chars(text.data() + at, text.data() + text.size(), numbers.emplace_back()).ptr - text.data());
  }
  return numbers;
}

Type type_in(const xla::Buffer& buffer) {
  switch (buffer.type) {
    case xla::float32:
      return Type::float32;
    case xla::float64:
      return Type::float64;
    case xla::complex64:
      return Type::complex64;
    case xla::complex128:
      return Type::complex128;
    default:
      throw InvalidArgument("expected floating-point numbers, got XLA's type " + std::to_string(buffer.type));
  }
}

/// Inputs are stored by rows, as JAX has them, and outputs by columns. An index is two int32 along a last axis, as JAX
/// may have no int64.
AnyView view_of(const xla::Buffer& buffer, const detail::Parameter& parameter) {
  const bool indices = parameter.entries == detail::Entries::indices;
  const auto axes = std::ssize(parameter.shape);
  const Index batch_axes = buffer.rank - axes - (indices ? 1 : 0);
  Index count = 1;
  for (Index axis = 0; axis < batch_axes; ++axis) count *= buffer.sizes[axis];
  const Index rows = axes > 0 ? buffer.sizes[batch_axes] : 1;
  const Index cols = axes > 1 ? buffer.sizes[batch_axes + 1] : 1;
  auto* const data = static_cast<std::byte*>(buffer.data);
  return {parameter.role == detail::Role::input && axes > 1 ? column_major(data, cols, rows, count).transposed()
                                                            : column_major(data, rows, cols, count),
          indices ? Type::int64 : type_in(buffer)};
}

/// From XLA's allocator, which reuses memory in the order of the stream: it may go as soon as the work is queued.
class DeviceScratch {
 public:
  DeviceScratch(const xla::Frame& frame, Index bytes) : frame_(frame), wanted_(static_cast<std::size_t>(bytes)) {
    if (bytes == 0) return;
    xla::Allocation allocation{{sizeof(allocation)}, frame.context, wanted_ + alignment, alignof(std::max_align_t)};
    expect(frame.runtime->allocate(&allocation));
    memory_ = allocation.memory;
  }
  DeviceScratch(const DeviceScratch&) = delete;
  DeviceScratch& operator=(const DeviceScratch&) = delete;

  ~DeviceScratch() {
    if (memory_ == nullptr) return;
    xla::Release release{{sizeof(release)}, frame_.context, wanted_ + alignment, memory_};
    xla::OldError failure{{sizeof(failure)}, frame_.runtime->release(&release)};
    if (failure.error != nullptr) frame_.runtime->destroy_error(&failure);
  }

  [[nodiscard]] std::span<std::byte> bytes() const {
    if (memory_ == nullptr) return {};
    return {static_cast<std::byte*>(memory_) + (-std::bit_cast<std::uintptr_t>(memory_) % alignment), wanted_};
  }

 private:
  /// As cudaMalloc gives. XLA promises no more than malloc does.
  static constexpr std::size_t alignment = 256;

  const xla::Frame& frame_;
  std::size_t wanted_;
  void* memory_ = nullptr;
};

/// It works on XLA's own thread.
const Queue& host_queue(Index entries) {
  thread_local const Queue serial(Device::cpu(), {.threads = 1, .blocking = true});
  if (entries <= small_entries) return serial;
  thread_local const Queue parallel(Device::cpu(), {.blocking = true});
  return parallel;
}

/// Over XLA's stream. It is never destroyed: at exit the stream may be gone.
const Queue& cuda_queue(const xla::Frame& frame) {
  xla::StreamQuery stream{{sizeof(stream)}, frame.context};
  xla::DeviceQuery device{{sizeof(device)}, frame.context};
  expect(frame.runtime->stream(&stream));
  expect(frame.runtime->device(&device));

  static auto* const queues = new std::map<std::pair<int, void*>, Queue>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const std::pair key(device.ordinal, stream.stream);
  if (const auto found = queues->find(key); found != queues->end()) return found->second;
  const Device cuda = Device::parse("cuda:" + std::to_string(device.ordinal));
  return queues->emplace(key, Queue::wrap(cuda, stream.stream)).first->second;
}

/// The operands are the inputs and outputs, and the reports may follow. The numbers are whether to wait and whether to
/// check, the seed, and the bits of the options. A call that waits solves its failures again, but only reports them.
void run_routine(const xla::Frame& frame, bool on_cuda) {
  const detail::Routine& routine = detail::find_routine(attribute(frame, "routine"));
  const std::vector<std::uint64_t> numbers = numbers_in(attribute(frame, "numbers"));
  detail::Request request(routine);
  request.caller = lasting(attribute(frame, "caller"));
  const bool waits = numbers.at(0) != 0;
  request.check = numbers.at(1) != 0;
  request.seed = numbers.at(2);
  for (std::size_t k = 0; k < routine.options.size(); ++k)
    request.options.at(k) = std::bit_cast<double>(numbers.at(3 + k));

  std::vector<const xla::Buffer*> buffers(frame.inputs.each, frame.inputs.each + frame.inputs.count);
  buffers.insert(buffers.end(), frame.outputs.each, frame.outputs.each + frame.outputs.count);
  Index entries = 0;
  for (std::size_t k = 0; k < routine.parameters.size(); ++k) {
    const AnyView view = request.operands.at(k) = view_of(*buffers.at(k), routine.parameters[k]);
    if (routine.parameters[k].role == detail::Role::input)
      entries += view.layout.rows * view.layout.cols * view.layout.count;
  }
  const Index count = request.operands[0].layout.count;
  if (count == 0) return;

  const Queue& queue = on_cuda ? cuda_queue(frame) : host_queue(entries);
  const bool has_reports =
      buffers.size() > routine.parameters.size();  // without them it is plain, and needs no scratch
  const DeviceScratch scratch(frame, on_cuda && has_reports ? detail::scratch_size(queue, request) : 0);
  detail::Submission submission{.scratch = scratch.bytes(), .throws = waits};
  if (has_reports) submission.reports = {static_cast<Report*>(buffers.back()->data), static_cast<std::size_t>(count)};
  const Event event = detail::start(queue, request, submission);
  if (on_cuda && !waits) return;
  try {
    event.wait();
  } catch (const NumericalError&) {
    const std::vector<Report> reports = detail::recover(queue, request, submission.reports);
    queue.copy<Report>(contiguous(reports.data(), count), contiguous(submission.reports.data(), count)).wait();
  }
}

/// Always throws. The input has the number of failures, and for each of the first its member, status and pivot. The
/// numbers are the shape of the batch. With a reason, what failed is a derivative.
void raise_failures(const xla::Frame& frame, bool on_cuda) {
  const xla::Buffer& summary = *frame.inputs.each[0];
  const Index length = summary.sizes[0];
  std::vector<std::int32_t> words(static_cast<std::size_t>(length));
  const Queue& queue = on_cuda ? cuda_queue(frame) : host_queue(0);
  queue
      .copy<std::int32_t>(contiguous(static_cast<const std::int32_t*>(summary.data), length),
                          contiguous(words.data(), length))
      .wait();

  const std::vector<std::uint64_t> batch = numbers_in(attribute(frame, "numbers"));
  std::vector<Failed> failures;
  std::vector<Position> positions;
  for (std::size_t at = 1; at < words.size() && std::ssize(failures) < words[0]; at += 3) {
    Position& position = positions.emplace_back(batch.size());
    auto member = static_cast<std::uint64_t>(words[at]);
    for (std::size_t axis = batch.size(); axis-- > 0; member /= batch[axis])
      position[axis] = static_cast<Index>(member % batch[axis]);
    failures.emplace_back(position, static_cast<Status>(words.at(at + 1)), words.at(at + 2));
  }
  const std::string_view reason = attribute(frame, "reason");
  throw NumericalError(reason.empty() ? describe_failures(attribute(frame, "caller"), failures, words[0])
                                      : describe_refusal(reason, positions),
                       {});
}

xla::Error* fail(const xla::Frame& frame, const char* message, int code) {
  xla::NewError error{{sizeof(error)}, message, code};
  return frame.runtime->make_error(&error);
}

template <void work(const xla::Frame&, bool), bool on_cuda>
xla::Error* handle(xla::Frame* frame) noexcept {
  if (xla::Extension* const extension = frame->head.extensions;
      extension != nullptr && extension->kind == xla::Extension::asks_for_metadata) {
    xla::MetadataQuery::Answer& answer = *reinterpret_cast<xla::MetadataQuery*>(extension)->answer;
    answer.version = {{sizeof(xla::Version)}, 0, std::min(known_minor_version, frame->runtime->version.minor)};
    answer.traits = 0;  // XLA is not to record it in a graph, where it could not allocate
    return nullptr;
  }
  try {
    const detail::cpu::IeeeMode mode;  // XLA's threads flush subnormal numbers
    work(*frame, on_cuda);
    return nullptr;
  } catch (const Passed& passed) {
    return passed.error;
  } catch (const NumericalError& error) {
    return fail(*frame, error.what(), xla::failed_precondition);
  } catch (const InvalidArgument& error) {
    return fail(*frame, error.what(), xla::invalid_argument);
  } catch (const OutOfMemory& error) {
    return fail(*frame, error.what(), xla::resource_exhausted);
  } catch (const std::exception& error) {
    return fail(*frame, error.what(), xla::internal);
  }
}

nb::capsule capsule_of(xla::Handler* handler) { return {reinterpret_cast<void*>(handler)}; }

}  // namespace

void bind_xla(nb::module_& module) {
  module.def("xla_handlers", [](bool on_cuda) {
    return std::tuple(capsule_of(on_cuda ? handle<run_routine, true> : handle<run_routine, false>),
                      capsule_of(on_cuda ? handle<raise_failures, true> : handle<raise_failures, false>));
  });
}

}  // namespace verla::python
