// Multiplies by a product of Householder reflectors, a block at a time, in compact WY form.
// H₀·H₁⋯ = I − V·t·Vᴴ with t upper triangular (Schreiber and Van Loan, 1989).
#pragma once

#include <cmath>

#include "blas/inner_products.hpp"
#include "check/column_tasks.hpp"
#include "householder/jobs.hpp"

namespace verla::detail {

/// Q = H₀·H₁⋯ with Hⱼ = I − τⱼ·vⱼ·vⱼᴴ. Column j of `vectors` is vⱼ in full: zeros, a 1 in row j, and the tail.
template <class T>
struct Reflectors {
  MatrixView<const T> vectors;
  VectorView<const T> tau;
};

/// Q = I − V·t·Vᴴ.
template <class T>
struct BlockReflector {
  MatrixView<const T> v;
  MatrixView<const T> t;
};

enum class Apply : std::uint8_t { q, q_adjoint };

constexpr Apply inverse(Apply which) { return which == Apply::q ? Apply::q_adjoint : Apply::q; }

/// A block of more than a quarter of the reflectors would spend more on its triangular factor than it saves.
inline Index reflector_block(const Tuning& tuning, Index reflectors) {
  return lesser(tuning.of<HouseholderTuning>().reflector_block, divide_up(reflectors, 4));
}

/// Calls visit(first, width) for blocks of the reflectors, in the order in which Q or Qᴴ applies them.
template <class Visit>
void for_each_block(Apply which, Index reflectors, Index block, Visit visit) {
  const Index blocks = reflectors == 0 ? 0 : divide_up(reflectors, block);
  for (Index step = 0; step < blocks; ++step) {
    const Index first = block * (which == Apply::q ? blocks - 1 - step : step);
    visit(first, lesser(block, reflectors - first));
  }
}

/// The rows from `first` on.
template <class T>
MatrixView<T> rows_from(MatrixView<T> a, Index first) {
  return a.block(first, 0, a.rows - first, a.cols);
}

template <class T>
class ReflectorWork {
 public:
  /// For applying blocks of at most `block` reflectors to matrices of at most rows × cols.
  ReflectorWork(Scratch& scratch, const Tuning& tuning, Index block, Index rows, Index cols, Index count)
      : chain_(tuning.chain_terms > 0 ? tuning.chain_terms * std::llround(std::sqrt(greater(rows, Index{1}))) : 0),
        factor_(scratch.matrices<T>(block, block, count)),
        projection_(scratch.matrices<T>(block, greater(block, cols), count)),
        coefficients_(scratch.matrices<T>(
            block, greater(greater(block, cols), rows > longest_chain(block) && is_wide(rows, cols) ? rows : 0),
            count)),
        inner_(scratch, tuning, rows, block, greater(block, cols), longest_chain(block)) {}

  [[nodiscard]] Index block() const { return factor_.rows; }

  /// Room for one block's t.
  [[nodiscard]] MatrixView<T> factor(Index width) const { return factor_.block(0, 0, width, width); }

  /// Writes the block's triangular factor to `t`.
  BlockReflector<T> gather(Stream& stream, const Reflectors<T>& block, MatrixView<T> t) const;

  /// c = Q·c or c = Qᴴ·c, for one block.
  void apply(Stream& stream, Apply which, const BlockReflector<T>& q, MatrixView<T> c) const;

  /// The Y for which that is c − V·Y. It lasts until the next call.
  MatrixView<T> coefficients(Stream& stream, Apply which, const BlockReflector<T>& q, MatrixView<const T> c) const;

  /// As `apply`, for all the reflectors.
  void apply_all(Stream& stream, Apply which, const Reflectors<T>& q, MatrixView<T> c) const;

  /// As `apply`, for a block of probes, and through the check's own products.
  void probe(Stream& stream, Apply which, const BlockReflector<T>& q, MatrixView<T> x) const;

  /// One step of forming the leading columns of Q from its last block to its first. The columns right of the block,
  /// which starts at (first, first), are those of the later blocks' product; the others may hold anything.
  void form_columns(Stream& stream, const BlockReflector<T>& block, Index first, MatrixView<T> q) const;

 private:
  /// Whether V·t costs little more than the product with t that it saves.
  static bool is_wide(Index rows, Index cols) { return rows <= 2 * cols; }

  /// The most terms that a product with so many reflectors may add one after another. Equal terms round alike, so such
  /// a sum errs in proportion to their number. Reflectors may be nearly parallel, and then the errors of their products
  /// add up, with the root of their number. The check's limit grows only with the root of the rows.
  [[nodiscard]] Index longest_chain(Index reflectors) const {
    return chain_ == 0 ? InnerProducts<T>::any_chain
                       : divide_up(chain_, std::llround(std::sqrt(greater(reflectors, Index{1}))));
  }

  Index chain_;  // for one reflector; zero if Multiply keeps its own chains short
  MatrixView<T> factor_;
  MatrixView<T> projection_;
  MatrixView<T> coefficients_;
  InnerProducts<T> inner_;
};

}  // namespace verla::detail
