#include "input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <utility>

#include "io/refusal.hpp"
#include "io/text.hpp"
#include "memory.hpp"
#include "system.hpp"

namespace verla::cli {
namespace {

bool is_finite(std::complex<double> x) { return std::isfinite(x.real()) && std::isfinite(x.imag()); }

template <Scalar T>
class DenseSink final : public EntrySink {
 public:
  DenseSink(const Input& input, MatrixView<T> matrices, Triangle part)
      : input_(input), matrices_(matrices), part_(part) {
    if (holds_single(dtype_of<T>) && !holds_single(input.header().dtype)) {
      largest_.resize(static_cast<std::size_t>(matrices.count));
    }
  }

  void add(const Entry& entry) override {
    if ((part_ == Triangle::lower && entry.row < entry.col) || (part_ == Triangle::upper && entry.row > entry.col))
      return;
    input_.require_in_range(entry);
    if (entry.missing && entry.line != 0 && entry.row == 0 && entry.col == 0) {
      input_.refuse_entry(
          entry, fmt::format("; if this row and column hold labels, give {}labels both", input_.option_prefix()),
          "non_finite_input");
    }
    if (!is_finite(entry.value)) {
      input_.refuse_entry(entry, "; every entry that is read must be a finite number, not NaN or Inf",
                          "non_finite_input");
    }
    T& target = matrices_.member(entry.member)(entry.row, entry.col);
    if constexpr (is_complex<T>) {
      target += static_cast<T>(entry.value);
    } else {
      if (entry.value.imag() != 0) {
        input_.refuse_entry(
            entry, fmt::format(", and {} would lose its imaginary part; choose a complex --dtype", dtype_name<T>));
      }
      target += static_cast<T>(entry.value.real());
    }
    if (!is_finite(target)) input_.refuse_entry(entry, fmt::format(", which overflows {}", dtype_name<T>));
    if (!largest_.empty()) {
      double& largest = largest_[static_cast<std::size_t>(entry.member)];
      largest = std::max({largest, std::abs(entry.value.real()), std::abs(entry.value.imag())});
    }
  }

  /// An entry may underflow beside a larger one, for that is within the rounding error. A whole matrix may not.
  void refuse_underflow() const {
    const auto lost =
        std::ranges::find_if(largest_, [](double x) { return x > 0 && x < std::numeric_limits<Real<T>>::min(); });
    if (lost == largest_.end()) return;
    throw Refusal(located(input_.path(), 0,
                          fmt::format("the largest entry{} is {}, which underflows {}",
                                      input_.of_member(lost - largest_.begin()), *lost, dtype_name<T>)));
  }

 private:
  const Input& input_;
  MatrixView<T> matrices_;
  Triangle part_;
  std::vector<double> largest_;  ///< For each matrix, if the precision is being narrowed.
};

struct Discard final : EntrySink {
  void add(const Entry& /*entry*/) override {}
};

struct LineFinder final : EntrySink {
  Index row = 0;
  Index col = 0;
  Index line = 0;

  void add(const Entry& entry) override {
    if (entry.row == row && entry.col == col) line = entry.line;
  }
};

}  // namespace

Input::Input(std::string path, const Options& options)
    : path_(std::move(path)),
      options_(options.read),
      reader_(open_matrix(path_, options_)),
      header_(reader_->header()),
      dtype_(options.dtype.value_or(header_.dtype)) {
  const auto require = [&](bool applies, std::string_view cause) {
    if (!applies) throw Refusal(located(path_, 0, fmt::format("{}{}, and this file is not", options_.prefix, cause)));
  };
  require(header_.kind == FileKind::hdf5 || options_.dataset.empty(), "dataset is for HDF5");
  if (header_.kind == FileKind::delimited) return;
  require(options_.labels == Labels::automatic, "labels is for delimited text");
  require(options_.separator == 0, "separator is for delimited text");
  require(!options_.comments.has_value(), "comments is for delimited text");
  require(!options_.skip_empty, "skip-empty is for delimited text");
}

void promote(Input& first, Input& second) {
  first.dtype_ = second.dtype_ = make_dtype(holds_complex(first.dtype_) || holds_complex(second.dtype_),
                                            holds_single(first.dtype_) && holds_single(second.dtype_));
}

std::string Input::description() const {
  const std::string one = header_.vectors ? fmt::format("of {} {}", header_.rows, type_name())
                                          : fmt::format("{} x {} {}", header_.rows, header_.cols, type_name());
  if (header_.stack.empty()) return header_.vectors ? "vector " + one : one;
  return fmt::format("stack of {} {}, each {}", fmt::join(header_.stack, " x "),
                     header_.vectors ? "vectors" : "matrices", one);
}

std::string Input::position(Index row, Index col) { return fmt::format("row {}, column {}", row + 1, col + 1); }

std::string Input::of_member(Index member) const {
  if (header_.stack.empty()) return "";
  std::vector<Index> indices(header_.stack.size());
  for (std::size_t k = indices.size(); k-- > 0;) {
    const Index extent = header_.stack[k];
    indices[k] = member % extent;
    member /= extent;
  }
  return fmt::format(" of matrix [{}]", fmt::join(indices, ", "));
}

void Input::refuse_entry(const Entry& entry, std::string_view fault, std::string_view status) const {
  const std::string value = entry.missing ? "missing" : format_number(entry.value, entry.value.imag() != 0);
  const std::string cause =
      fmt::format("the entry in {}{} is {}{}", position(entry.row, entry.col), of_member(entry.member), value, fault);
  throw Refusal(located(path_, entry.line, cause), status);
}

void Input::require_in_range(const Entry& entry) const {
  if (entry.out_of_range) refuse_entry(entry, " in float64, whose range is too narrow for the number in the file");
}

void Input::read(EntrySink& sink) { std::exchange(reader_, nullptr)->read(sink); }

void Input::require_square() {
  if (header_.rows == header_.cols) return;
  std::string cause = fmt::format("not square: the matrix is {} x {}", header_.rows, header_.cols);
  for (const std::string& note : header_.notes) cause += "; " + note;
  if (header_.kind == FileKind::delimited && std::abs(header_.rows - header_.cols) == 1) {
    cause += "; a row or column may be missing, or hold labels, which --labels names";
  }
  if (!header_.stack.empty()) cause += "; the matrices of a stack are its last two dimensions";
  // In a malformed file the size itself may be the mistake, so the user hears of both.
  if (header_.kind == FileKind::matrix_market) {
    try {
      Discard discard;
      reader_->read(discard);
    } catch (const Refusal& fault) {
      throw Refusal(fmt::format("{}; also {}", fault.what(), cause));
    }
  }
  throw Refusal(located(path_, header_.line, cause));
}

void Input::require_memory(double copies, double more_entries) const {
  // Even an empty matrix costs its report, and its list in the JSON object.
  constexpr double bytes_beside_each_matrix = 64;
  const double entries = copies * static_cast<double>(header_.rows) * static_cast<double>(header_.cols) + more_entries;
  double needed = entries * static_cast<double>(size_of(dtype_)) + bytes_beside_each_matrix;
  for (const Index extent : header_.stack) needed *= static_cast<double>(std::max<Index>(extent, 1));
  require_bytes(needed);
}

void Input::require_bytes(double needed) const {
  const double available = available_memory();
  if (needed <= available) return;
  throw Refusal(
      located(path_, header_.line,
              fmt::format("too large: the work on this input ({}) needs about {} of memory, and {} is available",
                          description(), format_bytes(needed), format_bytes(available))),
      "out_of_memory");
}

template <Scalar T>
Dense<T> Input::load(Triangle part) {
  const Index count = header_.count();
  Dense<T> dense;
  dense.storage.resize(static_cast<std::size_t>(count * header_.rows * header_.cols));
  dense.view =
      (header_.by_rows ? row_major<T> : column_major<T>)(dense.storage.data(), header_.rows, header_.cols, count);
  DenseSink<T> sink(*this, dense.view, part);
  read(sink);
  sink.refuse_underflow();
  return dense;
}

template Dense<float> Input::load(Triangle);
template Dense<double> Input::load(Triangle);
template Dense<std::complex<float>> Input::load(Triangle);
template Dense<std::complex<double>> Input::load(Triangle);

Index Input::line_of(Index row, Index col) const {
  const bool text = header_.kind == FileKind::matrix_market || header_.kind == FileKind::delimited;
  if (!text || !std::filesystem::is_regular_file(path_of(path_))) return 0;
  LineFinder finder;
  finder.row = row;
  finder.col = col;
  open_matrix(path_, options_)->read(finder);
  return finder.line;
}

}  // namespace verla::cli
