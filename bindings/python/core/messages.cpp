#include "messages.hpp"

#include <mutex>
#include <set>

#include "runtime/reports.hpp"

namespace verla::python {
namespace {

std::string as_tuple(const Position& position) {
  std::string text;
  for (const Index index : position) text += (text.empty() ? "" : ", ") + std::to_string(index);
  return "(" + text + (position.size() == 1 ? ",)" : ")");
}

std::string name_of_matrix(const Position& position) {
  if (position.empty()) return "the matrix";
  return "matrix " + (position.size() == 1 ? std::to_string(position[0]) : as_tuple(position));
}

/// The library's own, unless the remedy has another name in Python.
std::string_view explanation_of(Status status, int pivot) {
  if (status == Status::out_of_range && pivot >= 0)
    return "that pivot names no row; pivots count from 0, so subtract 1 from those of PyTorch or LAPACK";
  if (status != Status::not_hermitian) return detail::meaning_of(status);
  return R"(it differs from its conjugate transpose; if only one triangle is filled, add UPLO="L" or UPLO="U")";
}

}  // namespace

const char* lasting(std::string_view caller) {
  static auto* const names = new std::set<std::string>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return names->emplace(caller).first->c_str();
}

std::string describe_failures(std::string_view caller, const std::vector<Failed>& first, Index total) {
  std::string text(caller);
  for (const char* separator = ": "; const auto& [position, status, pivot] : first) {
    text.append(separator).append(name_of_matrix(position)).append(" is ").append(to_string(status));
    if (pivot >= 0) text += " at pivot " + std::to_string(pivot);
    text.append(" (").append(explanation_of(status, pivot)).append(")");
    separator = "; ";
  }
  if (total > std::ssize(first)) text += "; and " + std::to_string(total - std::ssize(first)) + " more";
  return text;
}

std::string describe_refusal(std::string_view reason, const std::vector<Position>& first) {
  std::string where;
  for (const Position& position : first) {
    if (!position.empty()) where += (where.empty() ? "" : ", ") + as_tuple(position);
  }
  return std::string(reason) + (where.empty() ? "" : " (at batch index " + where + ")");
}

}  // namespace verla::python
