// Telling the user why a matrix is not Hermitian.
#pragma once

#include "input.hpp"

namespace verla::cli {

/// Throws a Refusal that names the pair of entries in this member that differ most.
template <Scalar T>
[[noreturn]] void refuse_not_hermitian(const Input& input, MatrixView<T> matrices, Index member);

}  // namespace verla::cli
