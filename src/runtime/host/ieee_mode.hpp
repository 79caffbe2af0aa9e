// The floating-point mode of a thread.
#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace verla::detail::cpu {

/// While it lives, this thread rounds to nearest, keeps subnormal numbers and traps nothing. Threads inherit their
/// mode, and loading any library that was linked with fast-math turns on flushing to zero. That also changes
/// comparisons and conversions, so whatever touches a caller's numbers on the caller's thread needs one too.
class IeeeMode {
 public:
  IeeeMode(const IeeeMode&) = delete;
  IeeeMode& operator=(const IeeeMode&) = delete;

#ifdef __x86_64__
  // One register rules float and double. <cfenv> would also save the x87 unit, which takes many times as long.
  IeeeMode() {
    constexpr unsigned standard = _MM_MASK_MASK;
    if ((saved_ | _MM_EXCEPT_MASK) != (standard | _MM_EXCEPT_MASK)) _mm_setcsr(standard);
  }
  ~IeeeMode() {
    if (_mm_getcsr() != saved_) _mm_setcsr(saved_);
  }

 private:
  unsigned saved_ = _mm_getcsr();
#else
  IeeeMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~IeeeMode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

/// For arithmetic on values in registers, which a compiler is free to move across a change of mode. It cannot see
/// through this call.
template <class Work>
auto in_ieee_mode(const Work& work) {
  const IeeeMode mode;
  decltype(work()) (*volatile run)(const Work&) = [](const Work& own) { return own(); };
  return run(work);
}

}  // namespace verla::detail::cpu
