#include "blas/routines.hpp"

#include <algorithm>
#include <sstream>

#include "runtime/arguments.hpp"

namespace verla::testing {
namespace {

using Precise = std::complex<long double>;

constexpr std::array<std::string_view, 12> routine_names{"rot", "reflect", "axpy", "scal", "copy",  "swap",
                                                         "dot", "dotc",    "nrm2", "asum", "iamax", "rotg"};

bool is_reduction(Routine routine) { return std::ranges::count(reductions, routine) > 0; }

Type result_storage(const VectorCall& call) {
  const Dtype computed = traits(call.storage).computed;
  if (call.routine == Routine::iamax) return Type::int64;
  return element_type(call.routine == Routine::nrm2 || call.routine == Routine::asum ? traits(computed).real
                                                                                     : computed);
}

/// What an output holds before the call: no right answer.
constexpr double unwritten = -77.0;

Dense blank_cosines(const VectorCall& call) {
  return call.routine == Routine::rotg ? Dense(call.x.rows, 1, call.x.count, unwritten) : Dense(0, 1);
}

Dense blank_result(const VectorCall& call) {
  return is_reduction(call.routine) ? Dense(call.x.count, 1, 1, unwritten) : blank_cosines(call);
}

std::pair<Precise, Precise> updated(Routine routine, Precise x, Precise y, long double c, Precise s) {
  switch (routine) {
    case Routine::rot:
      return {c * x + s * y, c * y - std::conj(s) * x};
    case Routine::reflect:
      return {c * x + s * y, std::conj(s) * x - c * y};
    case Routine::axpy:
      return {x, y + s * x};
    case Routine::scal:
      return {s * x, y};
    case Routine::copy:
      return {x, x};
    default:
      return {y, x};
  }
}

Number reduced(const VectorCall& call, Index b) {
  Precise total = 0;
  long double largest = -1;
  Index first_largest = -1;
  for (Index i = 0; i < call.x.rows; ++i) {
    const Precise x = call.x(i, 0, b);
    const Precise y = call.y(i, 0, b);
    const long double size = std::abs(x.real()) + std::abs(x.imag());
    if (call.routine == Routine::dot) total += x * y;
    if (call.routine == Routine::dotc) total += std::conj(x) * y;
    if (call.routine == Routine::nrm2) total += std::conj(x) * x;
    if (call.routine == Routine::asum) total += size;
    if (size > largest) std::tie(largest, first_largest) = std::pair(size, i);
  }
  if (call.routine == Routine::iamax) return static_cast<double>(first_largest);
  return static_cast<Number>(call.routine == Routine::nrm2 ? std::sqrt(total.real()) : total);
}

}  // namespace

std::vector<Type> storages_of(Dtype dtype) {
  if (dtype == Dtype::float32) return {Type::float32, Type::float16, Type::bfloat16};
  if (dtype == Dtype::complex64) return {Type::complex64, Type::complex32};
  return {element_type(dtype)};
}

StorageTraits traits(Type storage) {
  if (storage == Type::float16) return {"float16", Dtype::float32, 0x1p-10, 0x1p-14, 65504};
  if (storage == Type::bfloat16) return {"bfloat16", Dtype::float32, 0x1p-7, 0x1p-126, 0x1.fep127};
  if (storage == Type::complex32) return {"complex32", Dtype::complex64, 0x1p-10, 0x1p-14, 65504};
  const Dtype dtype = *std::ranges::find(all_dtypes, storage, element_type);
  const Traits type = traits(dtype);
  return {type.name, dtype, type.epsilon, type.tiny, type.huge};
}

std::vector<Routine> vector_routines() {
  std::vector<Routine> all = updates;
  all.insert(all.end(), reductions.begin(), reductions.end());
  return all;
}

std::string VectorCall::describe() const {
  std::ostringstream text;
  text << routine_names.at(static_cast<std::size_t>(routine)) << " on " << x.count << " of " << x.rows << " "
       << traits(storage).name << ", strides " << x_spacing.stride << " and " << y_spacing.stride;
  return text.str();
}

VectorOperands::VectorOperands(const Queue& queue, const VectorCall& call)
    : routine_(call.routine),
      storage_(call.storage),
      c_(call.c),
      s_(call.s),
      x_(queue, call.storage, call.x, call.x_spacing),
      y_(queue, call.storage, call.y, call.y_spacing),
      result_(queue, result_storage(call), blank_result(call), call.y_spacing),
      cosines_(queue, element_type(traits(traits(call.storage).computed).real), blank_cosines(call), call.x_spacing) {}

template <class T>
Event VectorOperands::launch_as(const Queue& queue, const Ordering& ordering) const {
  using C = Computed<T>;
  const VectorView<T> x = x_.view<T>();
  const VectorView<T> y = y_.view<T>();
  const auto c = static_cast<Real<C>>(c_);
  const C s = narrow<C>(s_);
  switch (routine_) {
    case Routine::rot:
      return rot(queue, x, y, c, s, ordering);
    case Routine::reflect:
      return reflect(queue, x, y, c, s, ordering);
    case Routine::axpy:
      return axpy(queue, s, x, y, ordering);
    case Routine::scal:
      return scal(queue, s, x, ordering);
    case Routine::copy:
      return copy(queue, x, y, ordering);
    case Routine::swap:
      return swap(queue, x, y, ordering);
    case Routine::dot:
      return dot(queue, x, y, result_.view<C>(), ordering);
    case Routine::dotc:
      return dotc(queue, x_.view<const T>(), y, result_.view<C>(), ordering);
    case Routine::nrm2:
      return nrm2(queue, x, result_.view<Real<C>>(), ordering);
    case Routine::asum:
      return asum(queue, x_.view<const T>(), result_.view<Real<C>>(), ordering);
    case Routine::iamax:
      return iamax(queue, x, result_.view<Index>(), ordering);
    default:
      return rotg(queue, x, y, cosines_.view<Real<C>>(), result_.view<C>(), x, ordering);
  }
}

Event VectorOperands::launch(const Queue& queue, const Ordering& ordering) const {
  return with_floating_type(storage_, [&]<class T>() { return launch_as<T>(queue, ordering); });
}

Event VectorOperands::take_inputs(const Queue& queue, const VectorOperands& other, const Ordering& ordering) const {
  queue.copy_raw(detail::raw(other.x_.any_view()), detail::raw(x_.any_view()), ordering);
  return queue.copy_raw(detail::raw(other.y_.any_view()), detail::raw(y_.any_view()), {});
}

VectorOutcome expected_outcome(const VectorCall& call) {
  VectorOutcome outcome{call.x, call.y, blank_result(call), blank_cosines(call)};
  if (is_reduction(call.routine)) {
    for (Index b = 0; b < call.x.count; ++b) outcome.result(b, 0) = reduced(call, b);
    outcome.result = rounded(outcome.result, result_storage(call));
    return outcome;
  }
  const Precise s = traits(traits(call.storage).computed).complex ? call.s : call.s.real();
  for (std::size_t at = 0; at < call.x.entries.size(); ++at) {
    const auto [x, y] = updated(call.routine, call.x.entries[at], call.y.entries[at], call.c, s);
    outcome.x.entries[at] = static_cast<Number>(x);
    outcome.y.entries[at] = static_cast<Number>(y);
  }
  outcome.x = rounded(outcome.x, call.storage);
  outcome.y = rounded(outcome.y, call.storage);
  return outcome;
}

Verdict agree(const Dense& got, const Dense& expected, double tolerance) {
  if (got.entries.size() != expected.entries.size()) return ::testing::AssertionFailure() << "the shapes differ";
  for (std::size_t at = 0; at < got.entries.size(); ++at) {
    const Number x = got.entries[at];
    const Number wanted = expected.entries[at];
    if (x == wanted || std::abs(x - wanted) <= tolerance) continue;
    return ::testing::AssertionFailure() << "entry " << at << " is " << x << ", not " << wanted << " within "
                                         << tolerance;
  }
  return ::testing::AssertionSuccess();
}

Verdict same_bits(const VectorOutcome& first, const VectorOutcome& second) {
  return Verdict(identical(first.x, second.x) && identical(first.y, second.y) &&
                 identical(first.result, second.result) && identical(first.cosines, second.cosines));
}

Dense BlasFixture::integers(Index rows, Index cols, Index count) {
  const auto part = [&] { return static_cast<double>(engine() % 7) - 3; };
  Dense a(rows, cols, count);
  for (Number& x : a.entries) x = {part(), type.complex ? part() : 0};
  return a;
}

Dense BlasFixture::gaussians(Type storage, Index rows, Index cols, Index count) {
  std::normal_distribution<double> normal;
  Dense a(rows, cols, count);
  for (Number& x : a.entries) x = {normal(engine), type.complex ? normal(engine) : 0};
  return rounded(a, storage);
}

VectorOutcome BlasFixture::run(const VectorCall& call) const {
  const VectorOperands operands(queue, call);
  operands.launch(queue).wait();
  return operands.read();
}

Verdict BlasFixture::is_right(const VectorCall& call, double tolerance) const {
  const VectorOutcome got = run(call);
  const VectorOutcome expected = expected_outcome(call);
  if (Verdict verdict = agree(got.x, expected.x, tolerance); !verdict) return verdict << " in x of " << call.describe();
  if (Verdict verdict = agree(got.y, expected.y, tolerance); !verdict) return verdict << " in y of " << call.describe();
  return agree(got.result, expected.result, tolerance) << " in the result of " << call.describe();
}

}  // namespace verla::testing
