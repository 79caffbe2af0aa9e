// Sums and products of a square CSR matrix, and what making and converting it cost. bench/python_peers.py supplies the
// CPU's peer.
#include <cmath>
#include <numeric>

#include "numerics/fold.hpp"
#include "numerics/gaussian.hpp"
#include "peers/sparse_peers.hpp"
#include "suites/suite.hpp"

namespace verla::bench {
namespace {

using detail::sparse::Partial;

const std::vector<std::string> routines{"row-sums", "column-sums", "kept-column-sums", "row-norms",
                                        "spmv",     "spmv-t",      "make-csr",         "csr-to-csc"};

std::vector<std::string> sparse_cases(DeviceKind kind) {
  const std::string shape = kind == DeviceKind::cpu ? ":524288x16777216:" : ":2097152x67108864:";
  std::vector<std::string> names;
  for (const char* rows : {"equal", "power"}) {
    for (const std::string& routine : routines) names.push_back((routine + ":float32").append(shape).append(rows));
    names.push_back("row-sums:complex32" + shape + rows);
  }
  return names;
}

/// Numbers of one type on the host.
struct Numbers {
  Type type;
  Index size;
  std::vector<std::byte> bytes;

  template <class Make>
  Numbers(Type element, Index length, Make make) : type(element), size(length), bytes(length * size_of(element)) {
#pragma omp parallel for default(none) shared(make, length)
    for (Index k = 0; k < length; ++k) {
      const detail::Complex<float> z = make(k);
      detail::sparse::with_stored(type, detail::sparse::StorePartial{bytes.data(), k, {z.re, z.im, 0}});
    }
  }

  std::complex<double> operator[](Index k) const {
    const Partial x = detail::sparse::with_stored(type, detail::sparse::LoadPartial{bytes.data(), k});
    return {x.re, x.im};
  }
  [[nodiscard]] VectorView<const std::byte> view() const { return contiguous(bytes.data(), std::ssize(bytes)); }
};

Numbers gaussian_numbers(Type type, Index size, std::uint64_t seed) {
  return {type, size, [seed](Index k) { return detail::gaussian<detail::Complex<float>>(seed, k); }};
}

/// Rows are equally long, or row i is in proportion to 1/(i + 4). One of length L takes a random column from each of L
/// equal ranges.
struct HostCsr {
  Index order;
  std::vector<std::int32_t> offsets;
  std::vector<std::int32_t> columns;
  Numbers values;

  HostCsr(const Case& wanted, Type type)
      : order(wanted.shape[0]),
        offsets(order + 1),
        columns(wanted.shape[1]),
        values(gaussian_numbers(type, wanted.shape[1], 0)) {
    std::vector<double> shares(order + 1);
    for (Index i = 0; i < order; ++i) shares[i + 1] = shares[i] + (wanted.input == "power" ? 1 / (i + 4.0) : 1);
    for (Index i = 0; i < order; ++i) {
      offsets[i + 1] =
          static_cast<std::int32_t>(std::lround(shares[i + 1] / shares.back() * static_cast<double>(values.size)));
      const Index length = offsets[i + 1] - offsets[i];
      if (length > order) wanted.reject("no more entries than the rows can hold");
      for (Index j = 0; j < length; ++j) {
        const Index first = j * order / length;
        const Index k = offsets[i] + j;
        columns[k] = static_cast<std::int32_t>(first + detail::scramble(k) % ((j + 1) * order / length - first));
      }
    }
  }

  [[nodiscard]] sparse::View view() const {
    return sparse::csr(order, order, offsets, columns, {values.bytes.data(), values.size, values.type});
  }
};

/// A·x, Aᵀ·x or the rows' 2-norms in double precision, with the sums of the terms' magnitudes.
struct Reference {
  std::vector<std::complex<double>> results;
  std::vector<double> sizes;

  Reference(const HostCsr& a, const Numbers& x, bool transposed, bool norms) : results(a.order), sizes(a.order) {
    for (Index i = 0; i < a.order; ++i) {
      for (Index k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
        const Index j = a.columns[k];
        const std::complex<double> term = norms ? std::norm(a.values[k]) : a.values[k] * x[transposed ? i : j];
        results[transposed ? j : i] += term;
        sizes[transposed ? j : i] += std::abs(term.real()) + std::abs(term.imag());
      }
      if (norms) results[i] = sizes[i] = std::sqrt(sizes[i]);
    }
  }

  void verify(const Numbers& got) const {
    constexpr double half_epsilon = 0x1p-10;
    constexpr double roundings = 32;
    const double limit = got.type == Type::complex32
                             ? half_epsilon
                             : roundings * (got.type == Type::float32 ? FLT_EPSILON : DBL_EPSILON);
    for (Index i = 0; i < got.size; ++i) {
      if (!(std::abs(got[i] - results[i]) <= limit * sizes[i]))
        throw Error("result " + std::to_string(i) + " is wrong");
    }
  }
};

/// What has no vendor's routine races a copy that moves as many bytes as the values and the result have.
Contender copy_of(const Queue& queue, const sparse::Span& values, Index result_bytes) {
  const auto target = std::make_shared<Buffer>(queue, (values.size * size_of(values.type) + result_bytes) / 2);
  const auto source = contiguous(static_cast<const std::byte*>(values.data), target->size);
  return {"copy of as many bytes", [=] { queue.copy<std::byte>(source, *target); }, [] {}};
}

Result race_on(Rig& rig, const std::string& routine, const HostCsr& host, const RaceOptions& options) {
  const Queue& queue = rig.queue();
  const Type type = host.values.type;
  const bool product = routine.starts_with("spmv");
  const bool converting = routine == "csr-to-csc";
  const bool transposed = routine == "spmv-t" || routine.ends_with("column-sums") || converting;
  const bool norms = routine == "row-norms";
  const Numbers host_x = product || converting
                             ? gaussian_numbers(type, host.order, 1)
                             : Numbers(type, host.order, [](Index) { return detail::Complex<float>{1, 0}; });
  const Numbers poison(type, host.order, [](Index) { return detail::not_a_number<detail::Complex<float>>(); });
  const Reference reference(host, host_x, transposed, norms);
  const Buffer x(queue, host_x.view());
  const Buffer y(queue, poison.view());
  const Buffer unwritten(queue, poison.view());
  const auto column = [&](const Buffer& bytes) {
    return sparse::DenseOutput{column_major(bytes.data, host.order, 1), type};
  };

  const auto csr = sparse::Matrix::copy(queue, host.view());
  const sparse::Storage by_columns{sparse::Format::csc, Type::int32};
  sparse::Matrix a = routine == "kept-column-sums" ? convert(queue, csr, by_columns) : csr;
  const sparse::Reduction reduction{norms ? sparse::Operation::norm2 : sparse::Operation::sum, transposed ? 0 : 1};
  const auto op = transposed ? sparse::Transposition::transpose : sparse::Transposition::none;
  const Buffer scratch(queue, product ? multiply_scratch_size(a, op) : reduce_scratch_size(a, reduction));
  const auto compute = [&] {
    if (product) return multiply(queue, a, op, {column(x).layout, type}, column(y), {.scratch = scratch});
    return reduce(queue, a, reduction, column(y), {.scratch = scratch});
  };
  const auto verify = [&] {
    Numbers got = poison;
    got.bytes = y.to_host();
    reference.verify(got);
  };

  Race race{[&] { queue.copy<std::byte>(unwritten, y).wait(); }, {"Verla", compute, verify}, {}, {}};
  const auto verify_converted = [&](const sparse::Matrix& csc) {
    if (!csc.is_canonical()) throw Error("the result is not canonical");
    multiply(queue, csc, op, {column(x).layout, type}, column(y)).wait();
    verify();
  };
  const bool making = routine == "make-csr" || converting;
  if (converting) {
    race.verla = {"Verla", [&] { a = convert(queue, csr, by_columns); }, [&] { verify_converted(a); }};
#ifdef VERLA_BENCH_CUDA
    if (queue.device().kind == DeviceKind::cuda) race.peers = {cusparse_conversion(rig, csr.view(), verify_converted)};
#endif
  } else if (making) {
    race.verla.run = [&] { a = sparse::Matrix::borrow(queue, csr.view()); };
    race.verla.verify = [&] {
      compute().wait();
      verify();
    };
  } else if (norms || holds_complex(type)) {
    race.peers.push_back(copy_of(queue, csr.view().values, y.size));
#ifdef VERLA_BENCH_CUDA
  } else if (queue.device().kind == DeviceKind::cuda) {
    race.peers = cusparse_products(rig, {csr.view(), transposed, x.data, y.data}, verify);
#endif
  }
  Result result = run_race(rig, race, options);
  result.scratch_bytes = making ? 0 : scratch.size;
  result.input_bytes =
      std::ssize(host.values.bytes) + Index{sizeof(std::int32_t)} * (host.values.size + host.order + 1);
  return result;
}

Result run_sparse(Rig& rig, const Case& wanted, const RaceOptions& options) {
  if (wanted.shape.size() != 2 || !std::in_range<std::int32_t>(std::max(wanted.shape[0], wanted.shape[1])))
    wanted.reject("the shape NxENTRIES, both below 2^31");
  if (!wanted.input.empty() && wanted.input != "equal" && wanted.input != "power") wanted.reject("equal or power");
  for (const Type type : {Type::float32, Type::float64, Type::complex32}) {
    if (wanted.dtype == to_string(type)) return race_on(rig, wanted.routine, HostCsr(wanted, type), options);
  }
  wanted.reject("float32, float64 or complex32");
}

}  // namespace

Suite sparse_suite() {
  return {
      routines,
      "row-sums|column-sums|kept-column-sums|row-norms|spmv|spmv-t|make-csr|csr-to-csc:DTYPE:NxENTRIES[:equal|power]",
      sparse_cases, run_sparse};
}

}  // namespace verla::bench
