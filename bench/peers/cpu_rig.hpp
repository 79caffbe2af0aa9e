// The CPU, with OpenBLAS as the peer. That is loaded at run time, so the benchmark links to no BLAS.
#pragma once

#include <optional>
#include <string>

#include "rig.hpp"

namespace verla::bench {

/// The letter that starts the name of a BLAS or LAPACK routine for T.
template <class T>
inline constexpr char type_letter = is_complex<T> ? (sizeof(Real<T>) == 4 ? 'c' : 'z') : (sizeof(T) == 4 ? 's' : 'd');

/// Throws InvalidArgument if the size does not fit.
int blas_int(Index size);

/// It stays loaded, because its threads outlive its calls.
class OpenBlas {
 public:
  /// Throws InvalidArgument unless the file is an OpenBLAS with 32-bit integers, or MKL's libmkl_rt.
  OpenBlas(const std::string& path, int threads);

  /// The Fortran routine of this name, such as "dgemm".
  template <class Function>
  [[nodiscard]] Function* routine(const std::string& name) const {
    return find<Function>(name + "_");
  }

  [[nodiscard]] std::string version() const;

  /// The threads that it was given, and that its routines use unless use_threads says otherwise.
  [[nodiscard]] int threads() const { return threads_; }
  void use_threads(int count) const;

 private:
  template <class Function>
  [[nodiscard]] Function* find(const std::string& name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }
  [[nodiscard]] void* symbol(const std::string& name) const;
  [[nodiscard]] bool is_mkl() const;

  void* handle_;
  int threads_;
};

class CpuRig final : public Rig {
 public:
  /// `threads` = 0 takes OpenMP's default. With no path there is no peer.
  CpuRig(int threads, const std::string& openblas_path);

  [[nodiscard]] const OpenBlas* openblas() const { return openblas_ ? &*openblas_ : nullptr; }

  [[nodiscard]] std::string describe_device() const override;
  [[nodiscard]] std::string describe_peers() const override;
  double time(const std::function<void()>& work) override;
  void settle() override;
  [[nodiscard]] double turn_seconds() const override;

 private:
  int threads_;
  std::optional<OpenBlas> openblas_;
};

/// Null unless the rig is a CPU that has one.
const OpenBlas* openblas_of(const Rig& rig);

}  // namespace verla::bench
