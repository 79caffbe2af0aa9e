// A factorization that one source file adds to the audit, for every library.
#pragma once

#include "audit/problems.hpp"

namespace verla::cli::audit {

class CudaLibraries;

struct Family {
  /// A routine's name without its type's letter, and how to call the symbol. It gives nothing if the call fails.
  /// One of cuSOLVER's that starts with X serves every type.
  template <class... Symbol>
  struct Route {
    std::string stem;
    std::optional<Answer> (*solve)(Symbol..., specimens::Dtype, const Dense&, Triangle);
    Index largest_order = INT64_MAX;    ///< For cuSOLVER,
    const char* prefix = "cusolverDn";  ///< or for cuBLAS.

    /// A stem in sy starts with he for complex types.
    [[nodiscard]] std::string stem_for(specimens::Dtype dtype) const {
      return traits(dtype).complex && stem.starts_with("sy") ? "he" + stem.substr(2) : stem;
    }
  };

  bool hermitian;  ///< It reads one triangle.
  std::vector<specimens::NamedMatrix> (*hard_matrices)(specimens::Dtype, Index order);
  std::vector<Problem> (*known_faults)(const Routine&);
  /// For one member, which has been answered with finite numbers.
  bool (*is_right)(const Dense& a, const Dense& first, const Dense& second, specimens::Dtype);
  Answer (*in_verla)(const Queue&, specimens::Dtype, const Dense&, Triangle);
  std::vector<Route<void*>> in_lapack;
  std::vector<Route<CudaLibraries&, const std::string&>> in_cusolver;
};

inline std::vector<const Family*>& families() {
  static std::vector<const Family*> all;
  return all;
}

/// Making one adds the family.
struct NewFamily : Family {
  explicit NewFamily(Family family) : Family(std::move(family)) { families().push_back(this); }
};

}  // namespace verla::cli::audit
