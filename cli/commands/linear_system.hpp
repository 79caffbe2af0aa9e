// The two files of a command that takes A and B.
#pragma once

#include <optional>
#include <string>

#include "output.hpp"
#include "summary.hpp"

namespace verla::cli {

struct SystemArguments {
  std::string a_path;
  std::string b_path;
  ReadOptions b_read;  ///< Its own dataset and labels.
  std::optional<double> rcond;
};

struct LinearSystem {
  /// Opens both, and gives them one type.
  LinearSystem(const SystemArguments& arguments, const Options& options, Summary& summary);

  /// Refuses B unless it has the stack and the rows of A.
  void require_matching() const;

  /// The dimensions of a result: `leading`, and then one for the right-hand sides unless B holds vectors.
  [[nodiscard]] std::vector<Index> with_sides(std::vector<Index> leading) const;

  /// Writes x with the dimensions of B, and returns the paths of the files.
  template <Scalar T>
  std::vector<std::string> write(Output& output, const Queue& queue, MatrixView<T> x) const {
    if (b.header().vectors) {
      output.save<T>("x", queue, x.column(0));
    } else {
      output.save<T>("x", queue, x);
    }
    return output.commit();
  }

  Input a;
  Input b;
};

}  // namespace verla::cli
