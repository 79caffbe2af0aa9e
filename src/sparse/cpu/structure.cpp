// The jobs of sparse/structure_jobs.hpp and sparse/sort_jobs.hpp.
#include <array>
#include <mutex>
#include <numeric>

#include "sparse/cpu/rules.hpp"
#include "sparse/sort_jobs.hpp"

namespace verla::detail::cpu {
namespace {

using namespace sparse;

template <class Test>
void find_first(const Processor& cpu, const FindFirst<Test>& job) {
  std::mutex mutex;
  cpu.threads.for_each_run(1, job.items, items_per_run, cycles_per_item, [&](Index, Index first, Index length) {
    Index i = first;
    while (i < first + length && !job.test(i)) ++i;
    if (i == first + length) return;
    const std::lock_guard lock(mutex);
    *job.found = greater(*job.found, static_cast<std::uint64_t>(job.items - i));
  });
}

void prefix_sum(const Processor& /*cpu*/, const PrefixSum& job) {
  std::exclusive_scan(job.numbers, job.numbers + job.size, job.numbers, Index{0});
}

void expand_lines(const Processor& cpu, const ExpandLines& job) {
  static_assert(items_per_run % tile_length == 0);
  const Segments& segments = job.segments;
  cpu.threads.for_each_run(1, segments.entries, items_per_run, cycles_per_item, [&](Index, Index first, Index length) {
    const Indices lines = job.lines;
    Index k = first;
    for (Index segment = segments.levels[0].first_end(first / tile_length); k < first + length; ++segment) {
      const Index line = segments.line(segment);
      for (const Index stop = lesser(first + length, segments.stop(segment)); k < stop; ++k) lines.set(k, line);
    }
  });
}

void count_digits(const Processor& cpu, const CountDigits& job) {
  cpu.threads.for_each_run(1, job.digits.size, Digits::run, cycles_per_item, [&](Index, Index first, Index length) {
    const Digits digits = job.digits;
    std::array<Index, Digits::most> counts{};
    for (Index k = first; k < first + length; ++k) ++counts[digits.at(k)];
    for (int digit = 0; digit < digits.radix(); ++digit) digits.count(digit, first / Digits::run) = counts[digit];
  });
}

void find_offsets(const Processor& cpu, const FindOffsets& job) {
  const Digits& digits = job.digits;
  const double cycles = cost(digits.radix() + lesser<Index>(Digits::run, digits.size / job.lows()), cycles_per_item);
  cpu.threads.for_each_run(1, job.lows(), Digits::most, cycles, [&](Index, Index first, Index length) {
    std::array<Index, Digits::most> counts{};
    Index k = job.run_of(first) * Digits::run;
    for (Index low = first; low < first + length; ++low) {
      if (low > first && job.run_of(low) != job.run_of(low - 1)) {
        counts = {};
        k = job.run_of(low) * Digits::run;
      }
      for (; k < job.starts[low]; ++k) ++counts[digits.at(k)];
      for (int digit = 0; digit < digits.radix(); ++digit) job.write(digit, low, counts[digit]);
    }
  });
}

/// One array at a time, so that few cache lines are being filled at once.
void move_by_digit(const Processor& cpu, const MoveByDigit& job) {
  cpu.threads.for_each_run(1, job.digits.size, Digits::run, cycles_per_item, [&](Index, Index first, Index length) {
    const Digits digits = job.digits;
    std::array<Index, Digits::most> next{};
    for (int digit = 0; digit < digits.radix(); ++digit) next[digit] = digits.count(digit, first / Digits::run);
    std::array<Index, Digits::run> targets;
    for (Index i = 0; i < length; ++i) targets[i] = next[digits.at(first + i)]++;
    for (int word = 0; word < job.words; ++word) {
      const Cargo cargo = job.cargo[word];
      cargo.with_word([&]<class Word>() {
        const auto* const from = static_cast<const Word*>(cargo.from);
        for (Index i = 0; i < length; ++i) {
          const Index at = (first + i) * cargo.step;
          cargo.store(targets[i], from == nullptr ? static_cast<Word>(at) : from[at]);
        }
      });
    }
  });
}

}  // namespace

void provide_sparse_structure(Stream& stream) {
  provide<PrefixSum, prefix_sum>(stream);
  provide<ExpandLines, expand_lines>(stream);
  provide<CountDigits, count_digits>(stream);
  provide<FindOffsets, find_offsets>(stream);
  provide<MoveByDigit, move_by_digit>(stream);
  StructureTests::for_each([&]<class Test>() { provide<FindFirst<Test>, find_first<Test>>(stream); });
  StructureRules::for_each([&]<class Rule>() { provide<ForEach<Rule>, for_each_item<Rule>>(stream); });
}

}  // namespace verla::detail::cpu
