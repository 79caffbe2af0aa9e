// How a matrix enters a product.
#pragma once

#include <cstdint>

namespace verla {

/// The side from which it multiplies.
enum class Side : std::uint8_t { left, right };

/// A, Aᵀ, conj(A) or Aᴴ.
enum class Form : std::uint8_t { plain, transposed, conjugated, adjoint };

}  // namespace verla
