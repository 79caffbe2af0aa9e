// How a matrix enters a routine.
#pragma once

#include <cstdint>

namespace verla {

/// The side from which it multiplies.
enum class Side : std::uint8_t { left, right };

/// A, Aᵀ, conj(A) or Aᴴ.
enum class Form : std::uint8_t { plain, transposed, conjugated, adjoint };

constexpr bool transposes(Form form) { return form == Form::transposed || form == Form::adjoint; }
constexpr bool conjugates(Form form) { return form == Form::conjugated || form == Form::adjoint; }

/// Which part of a Hermitian matrix is read.
enum class Triangle : std::uint8_t {
  both,   ///< Solves (A + Aᴴ)/2, and refuses A if a row differs from its column by more than ∛ε of their size.
  lower,  ///< Never touches the upper triangle, and takes the diagonal as real.
  upper,  ///< Never touches the lower triangle, and takes the diagonal as real.
};

}  // namespace verla
