// The C API's queues, memory and views.
#include "call.hpp"

using verla::c::Call;

const char* verla_version() { return verla::version().data(); }  // NOLINT(bugprone-suspicious-stringview-data-usage)

verla_status verla_queue_create(const char* device, const verla_queue_options* options, verla_queue** queue) {
  return Call::run(__func__, [&](const Call& call) {
    call.present("a place for the queue", queue) = nullptr;
    const auto [size, threads, blocking] = call.options(options);
    const verla::Device parsed = verla::Device::parse(&call.present("a device", device));
    *queue = new verla_queue{verla::Queue(parsed, {threads, blocking != 0}), parsed.name()};
  });
}

verla_status verla_queue_wrap(const char* device, void* stream, verla_queue** queue) {
  return Call::run(__func__, [&](const Call& call) {
    call.present("a place for the queue", queue) = nullptr;
    const verla::Device parsed = verla::Device::parse(&call.present("a device", device));
    *queue = new verla_queue{verla::Queue::wrap(parsed, stream), parsed.name()};
  });
}

const char* verla_queue_device(const verla_queue* queue) { return queue != nullptr ? queue->device.c_str() : ""; }

void verla_queue_destroy(verla_queue* queue) { delete queue; }

verla_status verla_allocate(verla_queue* queue, int64_t bytes, void** memory) {
  return Call::run(__func__, [&](const Call& call) {
    call.present("a place for the address", memory) = nullptr;
    *memory = verla::detail::allocate(call.queue(queue), {bytes}).release();
  });
}

void verla_release(verla_queue* queue, void* memory) {
  if (queue != nullptr && memory != nullptr) verla::detail::Release{queue->queue}(memory);
}

verla_view verla_column_major(void* data, int32_t type, int64_t rows, int64_t cols) {
  return {data, type, rows, cols, 1, rows, 1, rows * cols};
}

verla_view verla_row_major(void* data, int32_t type, int64_t rows, int64_t cols) {
  return {data, type, rows, cols, cols, 1, 1, rows * cols};
}

verla_status verla_copy(verla_queue* queue, const verla_view* from, const verla_view* to) {
  return Call::run(__func__, [&](const Call& call) {
    const verla::c::Operand source = call.operand("from", from);
    call.queue(queue)
        .copy_raw(verla::detail::raw(source), verla::detail::raw(call.operand("to", to, source.type)))
        .wait();
  });
}
