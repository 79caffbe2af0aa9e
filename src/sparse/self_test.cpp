#include "sparse/self_test.hpp"

#include <array>
#include <sstream>

#include "runtime/queue_state.hpp"

namespace verla::detail::sparse {
namespace {

using namespace verla::sparse;
using Exact = std::complex<double>;

/// Each side of a warp.
constexpr std::array<int, 6> known_lengths{100, 33, 32, 31, 1, 0};
constexpr Index known_width = known_lengths.front();

template <class T>
T stored_number(Exact x) {
  if constexpr (is_complex<Computed<T>>) {
    return static_cast<T>(static_cast<Computed<T>>(x));
  } else {
    return static_cast<T>(static_cast<Computed<T>>(x.real()));
  }
}

Exact exact_number(Type type, const std::byte* numbers, Index i) {
  return with_type(type, [&]<class T>() {
    return static_cast<Exact>(static_cast<Computed<T>>(reinterpret_cast<const T*>(numbers)[i]));
  });
}

/// Small whole numbers whose parts differ, so that every result is exact in every type.
struct KnownMatrix {
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<Exact> values;  // the entries, in their own type, packed from the start
  std::vector<Exact> row_sums;
  std::vector<Exact> column_sums = std::vector<Exact>(known_width);
  std::vector<Exact> squares;

  explicit KnownMatrix(Type type) : values(known_width * known_lengths.size()) {
    for (const int length : known_lengths) {
      Exact& sum = row_sums.emplace_back();
      Exact& square = squares.emplace_back();
      for (int j = 0; j < length; ++j) {
        const Exact x(j % 3 == 0 ? -1 : 1, holds_complex(type) ? j % 4 - 2 : 0);
        with_type(type, [&]<class T>() { reinterpret_cast<T*>(values.data())[columns.size()] = stored_number<T>(x); });
        columns.push_back(j);
        sum += x;
        square += std::norm(x);
        column_sums[j] += x;
      }
      offsets.push_back(static_cast<int>(columns.size()));
    }
  }
};

void test_type(const Queue& queue, Type type) {
  const KnownMatrix known(type);
  const Index entries = std::ssize(known.columns);
  const auto a = verla::sparse::Matrix::copy(queue, {Format::csr,
                                                     std::ssize(known_lengths),
                                                     known_width,
                                                     {known.offsets.data(), std::ssize(known.offsets), Type::int32},
                                                     {known.columns.data(), entries, Type::int32},
                                                     {known.values.data(), entries, type}});
  const auto expect = [&](const char* name, const verla::sparse::Reduction& reduction,
                          const std::vector<Exact>& expected) {
    const Type result = result_type(type, reduction);
    const Buffer output(queue, std::ssize(expected) * size_of(result));
    reduce(queue, a, reduction, {column_major(output.data, std::ssize(expected), 1), result}).wait();
    const std::vector<std::byte> fetched = output.to_host();
    for (Index i = 0; i < std::ssize(expected); ++i) {
      const Exact got = exact_number(result, fetched.data(), i);
      if (got == expected[i]) continue;
      std::ostringstream text;
      text << "the sparse kernels for " << to_string(type) << " fail their self-test on " << queue.device().name()
           << ": " << name << ' ' << i << " is " << got << ", not " << expected[i]
           << ". Suspect the driver's compiler, and run `verla doctor`";
      throw DeviceError(text.str());
    }
  };
  expect("the sum of row", {.axis = 1}, known.row_sums);
  expect("the sum of column", {.axis = 0}, known.column_sums);
  expect("the sum of squares of row", {.axis = 1, .map = Map::abs2}, known.squares);
}

}  // namespace

void test_on_first_use(const Queue& queue, Type type) {
  if (queue.state().stream().is_compiled_by_driver())
    queue.state().pass_once(static_cast<int>(type), [&] { test_type(queue, type); });
}

}  // namespace verla::detail::sparse
