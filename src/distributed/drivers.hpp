// The routines, for arguments that are valid, alike on all ranks and in host memory, and an order of at least 1.
// They return with the same outcome on all ranks, but the figures of rank 0's report are the ones that count.
#pragma once

#include <optional>

#include "distributed/distribution.hpp"

namespace verla::detail::distributed {

template <class T>
struct Operands {
  Scattered<const T> a;
  std::optional<Scattered<const T>> b;
  std::optional<Scattered<T>> factor;
  VectorView<Real<T>> w;
  Subset subset;
  mpi::CholeskyOptions options;
};

template <class T>
struct Drivers {
  static mpi::Outcome eigh(Team& team, const Operands<T>& call);
  static mpi::Outcome generalized_eigh(Team& team, const Operands<T>& call);
  static Report check_eigh(Team& team, const Operands<T>& call);

  /// Unless `factors` is set, it only checks.
  static Report cholesky(Team& team, const Operands<T>& call, bool factors);
};

}  // namespace verla::detail::distributed
