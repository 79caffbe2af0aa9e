#include "verify/doctor/trial.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <sstream>
#include <thread>

#include "verla/error.hpp"

namespace verla::diagnosing {
namespace {

/// Long enough for any kernel of a trial that its event did not wait for.
constexpr std::chrono::milliseconds grace{100};

void encode(Type type, Number x, std::byte* to) {
  with_type(type, [&]<class T>() {
    const auto stored = static_cast<T>(specimens::narrow<Computed<T>>(x));
    std::memcpy(to, &stored, sizeof stored);
  });
}

Number decode(Type type, const std::byte* from) {
  return with_type(type, [&]<class T>() {
    T stored;
    std::memcpy(&stored, from, sizeof stored);
    return static_cast<Number>(static_cast<Computed<T>>(stored));
  });
}

/// Calls visit(i, j, b, offset in bytes) for each element, in the order in which Dense holds them.
template <class Visitor>
void for_each_element(const sparse::DenseOutput& view, Visitor visit) {
  const MatrixView<std::byte>& a = view.layout;
  const Index size = size_of(view.type);
  for (Index b = 0; b < a.count; ++b) {
    for (Index j = 0; j < a.cols; ++j) {
      for (Index i = 0; i < a.rows; ++i)
        visit(i, j, b, size * (i * a.row_stride + j * a.col_stride + b * a.batch_stride));
    }
  }
}

Number phase_between(const Dense& got, const Dense& wanted, Index j, Index b) {
  Number overlap = 0;
  for (Index i = 0; i < got.rows; ++i) overlap += std::conj(wanted(i, j, b)) * got(i, j, b);
  return std::isnormal(std::abs(overlap)) ? overlap / std::abs(overlap) : 1;
}

std::string first_wrong_element(const Dense& got, const Expected& expected, Type type) {
  double largest = 0;
  for (const Number x : expected.values.entries) largest = std::max({largest, std::abs(x.real()), std::abs(x.imag())});
  const auto is_near = [&](double x, double y) { return std::abs(x - y) <= expected.tolerance * largest; };
  for (Index column = 0; column < got.cols * got.count; ++column) {
    const Index j = column % got.cols;
    const Index b = column / got.cols;
    const Number phase = expected.up_to_phase ? phase_between(got, expected.values, j, b) : 1;
    for (Index i = 0; i < got.rows; ++i) {
      const Number x = got(i, j, b);
      const Number y = expected.values(i, j, b) * phase;
      const bool real_is_wrong = !is_near(x.real(), y.real());
      if (!real_is_wrong && is_near(x.imag(), y.imag())) continue;
      std::ostringstream text;
      text.precision(size_of(type) < 8 || type == Type::complex64 ? 9 : 17);
      if (holds_complex(type)) text << (real_is_wrong ? "the real" : "the imaginary") << " part of ";
      text << expected.name << '[' << i << (got.cols > 1 ? ", " + std::to_string(j) : "") << ']';
      if (got.count > 1) text << " of member " << b;
      text << " is " << (real_is_wrong ? x.real() : x.imag()) << ", not " << (real_is_wrong ? y.real() : y.imag());
      return text.str();
    }
  }
  return {};
}

std::string first_large_error(const std::vector<Measure>& measures, const std::vector<Dense>& outputs) {
  for (Index b = 0; b < outputs.front().count; ++b) {
    std::vector<Dense> own(outputs.size());
    std::ranges::transform(outputs, own.begin(), [&](const Dense& output) { return output.member(b); });
    for (const Measure& measure : measures) {
      const double error = measure.error(own);
      if (error < measure.limit) continue;
      std::ostringstream text;
      text << "the error of " << measure.name << " of member " << b << " is " << error << " units, not under "
           << measure.limit;
      return text.str();
    }
  }
  return {};
}

}  // namespace

Trial::~Trial() {
  for (const Queue* each : {&queue, &courier_}) {
    try {
      each->wait();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the case has failed already, and says why
    }
  }
}

Trial::Array& Trial::send(Type type, MatrixView<std::byte> layout, Index bytes, const Dense& values) {
  Array& array = arrays_.emplace_back(Array{std::vector(bytes, round_.junk), Buffer(queue, bytes), {layout, type}, {}});
  array.view.layout.data = array.device.data;
  if (!values.entries.empty()) {
    for_each_element(array.view,
                     [&](Index i, Index j, Index b, Index at) { encode(type, values(i, j, b), &array.host[at]); });
  }
  sent.push_back(courier_.copy<std::byte>(contiguous(array.host.data(), bytes), array.device));
  return array;
}

sparse::DenseOutput Trial::input(Type type, const Dense& values) {
  return output(type, {nullptr, Dense(values.rows, values.cols, values.count)}, values);
}

sparse::DenseOutput Trial::output(Type type, Expected expected, const Dense& initial) {
  const auto& [rows, cols, count, entries] = expected.values;
  const MatrixView<std::byte> layout = round_.interleaved
                                           ? MatrixView<std::byte>{nullptr, rows, cols, cols * count, count, count, 1}
                                           : column_major<std::byte>(nullptr, rows, cols, count);
  Array& array = send(type, layout, std::ssize(entries) * size_of(type), initial);
  array.expected = std::move(expected);
  return array.view;
}

std::span<std::byte> Trial::scratch(Index bytes) { return send(Type::int32, {}, bytes, {}).device; }

std::span<Report> Trial::reports(Index count) {
  reports_ = &send(Type::int32, {}, count * Index{sizeof(Report)}, {});
  return {reinterpret_cast<Report*>(reports_->device.data), static_cast<std::size_t>(count)};
}

Dense Trial::Array::fetched() const {
  Dense a(view.layout.rows, view.layout.cols, view.layout.count);
  for_each_element(view, [&](Index i, Index j, Index b, Index at) { a(i, j, b) = decode(view.type, &host[at]); });
  return a;
}

std::string Trial::fetch_and_compare(const Event& after) {
  for (Array& array : arrays_) {
    if (array.expected.name != nullptr || &array == reports_)
      courier_.copy<std::byte>(array.device, contiguous(array.host.data(), array.device.size), {.after = {after}});
  }
  courier_.wait();
  for (std::size_t at = 0; reports_ != nullptr && at < reports_->host.size(); at += sizeof(Report)) {
    Report report;
    std::memcpy(&report, &reports_->host[at], sizeof report);
    if (report.status != (round_.check ? Status::ok : Status::unchecked))
      return "member " + std::to_string(at / sizeof report) + " is reported as " +
             std::string(to_string(report.status));
  }
  for (const Array& array : arrays_) {
    if (array.expected.name == nullptr) continue;
    std::string fault = first_wrong_element(array.fetched(), array.expected, array.view.type);
    if (!fault.empty()) return fault;
  }
  return measures.empty() ? "" : first_large_error(measures, results());
}

std::string Trial::judge(const Event& finished) {
  std::string fault = fetch_and_compare(finished);
  if (fault.empty()) return fault;
  std::this_thread::sleep_for(grace);
  const bool came_right = fetch_and_compare(queue.copy<float>(VectorView<float>{}, VectorView<float>{})).empty();
  return came_right ? "the event completed before its work: " + fault + ", and came right later" : fault;
}

std::vector<Dense> Trial::results() const {
  std::vector<Dense> all;
  for (const Array& array : arrays_) {
    if (array.expected.name != nullptr) all.push_back(array.fetched());
  }
  return all;
}

double epsilon_of(Type type) {
  if (type == Type::bfloat16) return 0x1p-7;
  if (type == Type::float16 || type == Type::complex32) return 0x1p-10;
  return with_type(type,
                   []<class T>() { return static_cast<double>(std::numeric_limits<Real<Computed<T>>>::epsilon()); });
}

Dense stored_as(Type type, Dense a) {
  std::array<std::byte, sizeof(Number)> stored{};
  for (Number& x : a.entries) {
    encode(type, x, stored.data());
    x = decode(type, stored.data());
  }
  return a;
}

}  // namespace verla::diagnosing
