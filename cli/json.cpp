#include "json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace verla::cli {
namespace {

using Value = nlohmann::ordered_json;

/// Takes the numbers that it uses from the front of `numbers`.
template <class Number>
Value nest(std::span<const Number>& numbers, std::span<const Index> shape) {
  if (shape.empty()) {
    const Number number = numbers.front();
    numbers = numbers.subspan(1);
    if (std::isfinite(number)) return number;
    return std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
  }
  Value list = Value::array();
  for (Index i = 0; i < shape.front(); ++i) list.push_back(nest(numbers, shape.subspan(1)));
  return list;
}

}  // namespace

struct Json::Object {
  Value value = Value::object();
};

Json::Json() : object_(std::make_unique<Object>()) {}
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

void Json::set(const std::string& key, std::string_view text) { object_->value[key] = text; }
void Json::set(const std::string& key, double number) { object_->value[key] = number; }
void Json::set(const std::string& key, Index number) { object_->value[key] = number; }
void Json::set(const std::string& key, const std::vector<Index>& numbers) { object_->value[key] = numbers; }
void Json::set(const std::string& key, const std::vector<std::string>& texts) { object_->value[key] = texts; }
void Json::set(const std::string& key, const Json& object) { object_->value[key] = object.object_->value; }

void Json::set(const std::string& key, const std::vector<Json>& objects) {
  Value& list = object_->value[key] = Value::array();
  for (const Json& object : objects) list.push_back(object.object_->value);
}

void Json::set(const std::string& key, std::span<const double> numbers, std::span<const Index> shape) {
  object_->value[key] = nest(numbers, shape);
}

void Json::set(const std::string& key, std::span<const Index> numbers, std::span<const Index> shape) {
  object_->value[key] = nest(numbers, shape);
}

// A path need not be UTF-8, and JSON must. In ASCII, it holds no control character.
std::string Json::text() const { return object_->value.dump(-1, ' ', true, Value::error_handler_t::replace); }

}  // namespace verla::cli
