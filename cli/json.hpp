// The object that --json prints. It hides nlohmann-json, which is slow to compile.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "verla/scalar.hpp"

namespace verla::cli {

/// Keys keep the position in which they were first set. A single figure that is NaN becomes null.
class Json {
 public:
  Json();
  Json(Json&& other) noexcept;
  ~Json();

  void set(const std::string& key, std::string_view text);
  void set(const std::string& key, double number);
  void set(const std::string& key, Index number);
  void set(const std::string& key, const std::vector<Index>& numbers);
  void set(const std::string& key, const std::vector<std::string>& texts);
  void set(const std::string& key, const Json& object);
  void set(const std::string& key, const std::vector<Json>& objects);

  /// Nested lists of this shape, with the last dimension running fastest. What is not finite is spelled out in a
  /// string.
  void set(const std::string& key, std::span<const double> numbers, std::span<const Index> shape);
  void set(const std::string& key, std::span<const Index> numbers, std::span<const Index> shape);

  [[nodiscard]] std::string text() const;

 private:
  struct Object;
  std::unique_ptr<Object> object_;
};

}  // namespace verla::cli
