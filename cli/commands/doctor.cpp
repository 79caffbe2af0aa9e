#include "commands/doctor.hpp"

#include <fmt/format.h>

#include "commands/devices.hpp"
#include "finding.hpp"
#include "progress.hpp"
#include "verla/doctor.hpp"

namespace verla::cli {
namespace {

std::vector<std::string> distinct(const Diagnosis& diagnosis, std::string Examination::* field) {
  std::vector<std::string> names;
  for (const Examination& each : diagnosis.examinations) {
    if (std::ranges::count(names, each.*field) == 0) names.push_back(each.*field);
  }
  return names;
}

const char* status_of(const Examination& each) {
  return !each.fault.empty() ? "wrong" : each.lack.empty() ? "ok" : "unable";
}

void tabulate_diagnosis(const Diagnosis& diagnosis, Summary& summary) {
  const std::vector<std::string> dtypes = distinct(diagnosis, &Examination::dtype);
  summary.row(fmt::format("{:<22}{}", "", fmt::join(dtypes, "  ")));
  for (const std::string& routine : distinct(diagnosis, &Examination::routine)) {
    std::string row = fmt::format("{:<22}", routine);
    for (const std::string& dtype : dtypes) {
      std::string_view verdict = "-";
      for (const Examination& each : diagnosis.examinations) {
        if (each.routine == routine && each.dtype == dtype) verdict = each.fault.empty() ? status_of(each) : "WRONG";
      }
      row += fmt::format("{:<{}}", verdict, dtype.size() + 2);
    }
    summary.row(row);
  }
}

Json examine_device(Device device, Summary& summary, std::vector<std::string>& faults) {
  const StatusLine status("examining " + device.name());
  const Diagnosis diagnosis = doctor(device);
  std::vector<Json> results;
  Index calls = 0;
  for (const Examination& each : diagnosis.examinations) {
    Json& result = results.emplace_back();
    result.set("routine", each.routine);
    result.set("dtype", each.dtype);
    result.set("calls", each.calls);
    result.set("status", status_of(each));
    if (!each.lack.empty()) result.set("lack", each.lack);
    calls += each.calls;
    if (each.fault.empty()) continue;
    result.set("fault", each.fault);
    faults.push_back(fmt::format("{} in {} on {}: {}", each.routine, each.dtype, device.name(), each.fault));
  }
  summary.row("");
  summary.line(device.name(), diagnosis.device.description);
  summary.line("", diagnosis.versions);
  tabulate_diagnosis(diagnosis, summary);
  for (const std::string& lack : distinct(diagnosis, &Examination::lack)) {
    if (!lack.empty()) summary.line("unable", lack);
  }
  summary.line(diagnosis.healthy() ? "all right" : "WRONG",
               fmt::format("{} calls in {:.1f} s", calls, diagnosis.seconds));

  Json object;
  object.set("device", device.name());
  object.set("status", diagnosis.healthy() ? "ok" : "wrong");
  object.set("description", diagnosis.device.description);
  object.set("versions", diagnosis.versions);
  object.set("seconds", diagnosis.seconds);
  object.set("results", results);
  return object;
}

}  // namespace

void run_doctor(const std::string& device, Summary& summary) {
  summary.line("verla", version());
  summary.json().set("version", version());
  std::vector<Json> examined;
  std::vector<std::string> faults;
  if (device.empty()) {
    for (const BackendInfo& backend : backends()) {
      if (backend.devices.empty()) summary.row(fmt::format("\n{:<15}not examined: {}", backend.name, backend.problem));
      for (const DeviceInfo& info : backend.devices) examined.push_back(examine_device(info.device, summary, faults));
    }
  } else {
    examined.push_back(examine_device(find_device(device).device, summary, faults));
  }
  summary.json().set("status", "ok");
  summary.json().set("devices", examined);
  if (!faults.empty()) throw Finding(fmt::format("{}", fmt::join(faults, "\nverla: ")));
}

}  // namespace verla::cli
