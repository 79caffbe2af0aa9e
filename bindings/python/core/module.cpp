// The extension module's errors, enumerations, devices, queues and arrays.
#include "module.hpp"

#include "runtime/modules.hpp"
#include "runtime/reports.hpp"
#include "verla/doctor.hpp"

namespace verla::python {
namespace {

/// Sets an error of the class that `payload` is, with the index and the status of each failed matrix.
void translate_failures(const std::exception_ptr& thrown, void* payload) {
  try {
    std::rethrow_exception(thrown);
  } catch (const NumericalError& error) {
    nb::list failures;
    for (const auto& [index, report] : error.failures()) failures.append(nb::make_tuple(index, report.status));
    PyErr_SetObject(static_cast<PyObject*>(payload), failures.ptr());
  } catch (const InvalidArgument& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const OutOfMemory& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  }
}

void bind_errors(nb::module_& module) {
  const nb::exception<DeviceError> device_error(module, "DeviceError", PyExc_RuntimeError);
  device_error.attr("__doc__") = "A device is missing, or its driver reported a failure.";
  const nb::exception<NumericalError> numerical_error(module, "NumericalError");
  nb::register_exception_translator(translate_failures, numerical_error.ptr());  // the last is tried first
}

void bind_ieee_mode(nb::module_& module) {
  struct Block {
    std::optional<detail::cpu::IeeeMode> mode;
  };
  nb::class_<Block>(module, "IeeeMode")
      .def(nb::init())
      .def("__enter__", [](Block& block) { block.mode.emplace(); })
      .def("__exit__", [](Block& block, const nb::args& /*error*/) { block.mode.reset(); });
}

void bind_devices(nb::module_& module) {
  module.def("version", version);
  module.def("device_name", [](std::string_view name) { return Device::parse(name).name(); });
  module.def("backends", [] {
    nb::list all;
    for (const BackendInfo& backend : backends()) {
      nb::list devices;
      for (const DeviceInfo& info : backend.devices)
        devices.append(nb::make_tuple(info.device.name(), info.description, info.memory_bytes));
      all.append(nb::make_tuple(backend.name, devices, backend.problem));
    }
    return all;
  });
  module.def("doctor", [](std::string_view device) {
    const Detached detached(false);  // its cases expect to run to their end
    const Diagnosis diagnosis = doctor(Device::parse(device));
    std::vector<std::tuple<std::string, std::string, Index, std::string, std::string>> rows;
    rows.reserve(diagnosis.examinations.size());
    for (const auto& [routine, dtype, calls, fault, lack] : diagnosis.examinations)
      rows.emplace_back(routine, dtype, calls, fault, lack);
    return std::tuple(diagnosis.device.description + "; " + diagnosis.versions, rows, diagnosis.seconds);
  });
}

/// A GPU's queue is never destroyed: at exit its context, or the caller's stream, may be gone.
HeldQueue hold(Queue queue) {
  static auto* const lasting = new std::vector<Queue>;
  if (queue.device().kind == DeviceKind::cuda) lasting->push_back(queue);
  return HeldQueue(std::move(queue));
}

Event mark(const Queue& queue, const Ordering& ordering) {
  return queue.copy<float>(VectorView<float>{}, VectorView<float>{}, ordering);
}

void bind_queues(nb::module_& module) {
  nb::class_<HeldEvent>(module, "Event")
      .def(
          "wait", [](const HeldEvent& event) { event->wait(); }, WithoutGil())
      .def(
          "watch",
          [](const HeldEvent& event) {
            while (!event->done()) Detached::poll();
          },
          WithoutGil())
      .def("done", [](const HeldEvent& event) { return event->done(); });
  nb::class_<HeldQueue>(module, "Queue")
      .def_static("open", [](std::string_view device) { return hold(Queue(Device::parse(device))); })
      .def_static("serial",
                  [](bool blocking) { return HeldQueue(Queue(Device::cpu(), {.threads = 1, .blocking = blocking})); })
      .def_static("wrap",
                  [](std::string_view device, std::uintptr_t stream) {
                    return hold(Queue::wrap(Device::parse(device), std::bit_cast<void*>(stream)));
                  })
      .def(
          "follow", [](const HeldQueue& queue, const HeldEvent& event) { mark(*queue, {.after = {*event}}); },
          WithoutGil())
      .def(
          "drain", [](const HeldQueue& queue) { mark(*queue, {}).wait(); }, WithoutGil())
      .def("end_of_graph", [](const HeldQueue& queue) { return HeldEvent(detail::end_of_graph(*queue)); });
  module.def("cuda_context", [] { return detail::current_context(DeviceKind::cuda); });
}

void bind_arrays(nb::module_& module) {
  nb::class_<Array>(module, "Array")
      .def_static("of", Array::of)
      .def_static("each_of",
                  [](const std::vector<Tensor>& sources, const std::vector<int>& axes) {
                    std::vector<Array> arrays;
                    arrays.reserve(sources.size());
                    for (const Tensor& source : sources)
                      arrays.push_back(Array::of(source, axes.at(arrays.size()), false));
                    return arrays;
                  })
      .def_static("entrywise", Array::entrywise)
      .def("twin", [](const Array& array, const HeldQueue& queue) { return array.twin(*queue); });
  module.def(
      "copy",
      [](const HeldQueue& queue, const Array& from, const Array& to) {
        return hand_over(queue, copy_array(*queue, from, to));
      },
      WithoutGil());
}

}  // namespace
}  // namespace verla::python

NB_MODULE(_core, module) {
  using namespace verla::python;
  nb::set_leak_warnings(false);  // other threads, and forked children, still hold queues at exit
  Detached::install();
  bind_errors(module);
  bind_ieee_mode(module);
  bind_named(module, "Status", verla::detail::last_status, nb::is_arithmetic(), "The verdict on one matrix.");
  bind_devices(module);
  bind_queues(module);
  bind_arrays(module);
  bind_routines(module);
  bind_shortcut(module);
  bind_blas(module);
  bind_sparse(module);
  bind_xla(module);
}
