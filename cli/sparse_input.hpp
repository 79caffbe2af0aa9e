// From a file to the coordinates of its entries in host memory, without making the matrix dense.
#pragma once

#include "input.hpp"
#include "verla/sparse.hpp"

namespace verla::cli {

/// What the file is reduced in unless the user chooses.
Type default_type(const Header& header);

/// Keeps the entries that are not zero. NaN and Inf are let through; what `type` cannot hold is refused.
class Coordinates final : public EntrySink {
 public:
  Coordinates(const Input& input, Type type) : input_(input), type_(type) {}

  void add(const Entry& entry) override;

  [[nodiscard]] sparse::View view() const;

  /// The same matrix in float64, if the type is an integer.
  [[nodiscard]] sparse::View rounded() const;

  /// The number of entries that the type rounds to zero.
  [[nodiscard]] Index underflows() const { return underflows_; }

 private:
  template <class T>
  T narrowed(const Entry& entry);

  const Input& input_;
  Type type_;
  std::vector<Index> rows_;
  std::vector<Index> cols_;
  std::vector<std::byte> values_;
  std::vector<double> rounded_;
  Index underflows_ = 0;
};

}  // namespace verla::cli
