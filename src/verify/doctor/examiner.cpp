#include "verify/doctor/examiner.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "all_cases.hpp"
#include "verla/error.hpp"

namespace verla::diagnosing {
namespace {

/// The check comes second, since it would turn the wrong element that is to be named into NaN.
constexpr std::array<Round, 4> rounds{{{false, std::byte{0xff}, false, false},
                                       {true, std::byte{0xff}, false, false},
                                       {true, std::byte{0x7b}, false, true},
                                       {true, std::byte{0xa5}, true, false}}};

}  // namespace

std::vector<Examination> Examiner::run() {
  for (const auto examine_cases : all_cases) examine_cases(*this);
  return std::move(examinations_);
}

bool Examiner::wants(std::initializer_list<std::string_view> routines) const {
  return only_.empty() || std::ranges::count(routines, only_) > 0;
}

void Examiner::examine(const Case& subject, const std::function<Event(Trial&)>& launch) {
  if (!wants({subject.routine})) return;
  const std::string dtype(to_string(subject.type));
  auto row = std::ranges::find_if(
      examinations_, [&](const Examination& each) { return each.routine == subject.routine && each.dtype == dtype; });
  if (row == examinations_.end()) row = examinations_.insert(row, {subject.routine, dtype, 0, {}, {}});
  for (const Variant& variant : std::span(variants_).first(subject.order == 0 ? 1 : variants_.size())) {
    if (!row->fault.empty() || subject.order > variant.largest_order || !subject.routine.starts_with(variant.routines))
      continue;
    const std::string fault = fault_of(variant, launch, *row);
    if (!fault.empty()) row->fault = fault + " (" + subject.description + "; " + variant.name + ")";
  }
}

std::string Examiner::fault_of(const Variant& variant, const std::function<Event(Trial&)>& launch,
                               Examination& row) const {
  std::vector<Dense> before;
  try {
    for (const Round& round : rounds) {
      ++row.calls;
      Trial trial(variant.queue, courier_, round);
      if (std::string fault = trial.judge(launch(trial)); !fault.empty()) return fault;
      std::vector<Dense> results = trial.results();
      if (round.repeats_bits && !std::ranges::equal(before, results, specimens::identical))
        return "a second call, with other junk in its scratch, gave other bits";
      before = std::move(results);
    }
  } catch (const Unsupported& error) {
    row.lack = error.what();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

Dense small_integers(Type type, Index rows, Index cols, Index count, Index seed) {
  Dense a(rows, cols, count);
  std::uint64_t state = seed;
  for (Number& x : a.entries) {
    state = state * 6364136223846793005U + 1442695040888963407U;  // Knuth's linear congruence
    const auto real = static_cast<Index>(state >> 40U) % 7;
    const Index imaginary = (real + 1 + static_cast<Index>(state >> 50U) % 6) % 7;
    x = {static_cast<double>(real - 3), holds_complex(type) ? static_cast<double>(imaginary - 3) : 0};
  }
  return a;
}

Dense sine_basis(bool complex, Index n) {
  const auto points = static_cast<double>(n + 1);
  const Dense q = specimens::tabulate(n, n, [&](Index i, Index j) {
    const double sine = std::sin(std::numbers::pi * static_cast<double>((i + 1) * (j + 1) % (2 * n + 2)) / points);
    return std::sqrt(2 / points) * sine * (complex ? std::polar(1.0, static_cast<double>(i)) : 1);
  });
  // Neighbouring vectors change places, or a matrix with these as its eigenvectors would be nearly banded.
  return specimens::tabulate(n, n, [&](Index i, Index j) { return q(i, j % 2 == 0 ? j / 2 : n - 1 - j / 2); });
}

Dense repeated(const Dense& a, Index count) { return specimens::stack(std::vector(count, a)); }

void expect_check_to_tell(const Dense& factor, const std::function<BatchReport(const Dense&)>& check) {
  if (const Status status = check(factor).status; status != Status::ok)
    throw Error("right factors are reported as " + std::string(to_string(status)));
  Dense spoiled = factor;
  spoiled.entries.back() += 0.1;
  if (const Status status = check(spoiled).status; status != Status::check_failed)
    throw Error("factors whose last element is off by 0.1 are reported as " + std::string(to_string(status)));
}

}  // namespace verla::diagnosing
