// The files that -o writes: all of them whole, or none, and never over the input.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "input.hpp"
#include "verla/queue.hpp"

namespace verla::cli {

/// Results wait in a hidden folder until commit() renames them into place.
class Output {
 public:
  /// The results are stacked like the first of the inputs, if there is one.
  Output(const Options& options, std::vector<const Input*> inputs);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  /// Whether the user asked for files. If not, the other calls do nothing.
  [[nodiscard]] bool wanted() const { return !directory_.empty(); }

  /// Refuses, before the work is done, a result that could not be saved. `rank` is its dimensions for each matrix.
  /// If this run has no such result, it refuses an earlier one, which would pass for part of the new answer.
  void plan(const std::string& name, std::size_t rank, bool computed = true) const;

  /// Saves one vector for each matrix of the input, from the queue's device.
  template <class T>
  void save(const std::string& name, const Queue& queue, VectorView<T> vectors) {
    save_as(name, queue, as_columns(vectors), {vectors.size});
  }

  /// Saves one matrix for each matrix of the input, from the queue's device.
  template <Scalar T>
  void save(const std::string& name, const Queue& queue, MatrixView<T> matrices) {
    if (transposed_) matrices = matrices.transposed();
    save_as(name, queue, matrices, {matrices.rows, matrices.cols});
  }

  /// Saves one number for each matrix of the input.
  template <Scalar T>
  void save(const std::string& name, const std::vector<T>& numbers) {
    stage(name, {numbers.data(), dtype_of<T>, stack()});
  }

  /// Saves a result that is in host memory already.
  void stage(const std::string& name, const Array& array);

  /// Returns the paths of the files, sorted.
  std::vector<std::string> commit();

 private:
  template <class T>
  void save_as(const std::string& name, const Queue& queue, MatrixView<T> a, const std::vector<Index>& shape) {
    if (!wanted()) return;
    std::vector<T> host(static_cast<std::size_t>(a.rows * a.cols * a.count));
    queue.copy<T>(a, row_major(host.data(), a.rows, a.cols, a.count)).wait();
    std::vector<Index> whole = stack();
    whole.insert(whole.end(), shape.begin(), shape.end());
    stage(name, {host.data(), dtype_of<T>, std::move(whole)});
  }

  [[nodiscard]] std::vector<Index> stack() const {
    return inputs_.empty() ? std::vector<Index>{} : inputs_.front()->header().stack;
  }
  [[nodiscard]] std::string file_name(const std::string& name) const;

  std::vector<const Input*> inputs_;
  std::filesystem::path directory_;
  Format format_;
  bool transposed_ = false;
  std::filesystem::path staging_;
  std::vector<std::string> staged_;
};

}  // namespace verla::cli
