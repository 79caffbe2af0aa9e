#include "audit/library.hpp"

#include "io/refusal.hpp"
#include "runtime/host/operating_system.hpp"

namespace verla::cli::audit {

Symbols::Symbols(std::initializer_list<std::string> files) {
  std::string reasons;
  for (const std::string& file : files) {
    handle_ = detail::cpu::open_shared_library(file);
    if (handle_ != nullptr) return;
    reasons += (reasons.empty() ? "" : "; ") + detail::cpu::loading_error();
  }
  throw Refusal("it does not load: " + reasons);
}

void* Symbols::find(const std::string& name) const { return detail::cpu::symbol_in(handle_, name.c_str()); }

Stored::Stored(specimens::Dtype type, const Dense& a)
    : dtype(type), rows(a.rows), cols(a.cols), count(a.count), bytes(a.entries.size() * traits(type).bytes) {
  dispatch(dtype, [&]<class T>() { std::ranges::transform(a.entries, static_cast<T*>(data()), specimens::narrow<T>); });
}

Dense Stored::widened() const {
  Dense a(rows, cols, count);
  dispatch(dtype, [&]<class T>() {
    std::copy_n(reinterpret_cast<const T*>(bytes.data()), a.entries.size(), a.entries.begin());
  });
  return a;
}

Dense upper_parts(Dense a) {
  for (Index column = 0; column < a.cols * a.count; ++column) {
    for (Index i = column % a.cols + 1; i < a.rows; ++i) a.entries[column * a.rows + i] = 0;
  }
  return a;
}

}  // namespace verla::cli::audit
