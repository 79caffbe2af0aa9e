// A LAPACK that the process loaded first changes nothing.
#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class LinkOrder : public Fixture {
 protected:
  /// Of the answers for the identity, on which MAGMA failed, and for a matrix that needs real products.
  std::string digest() {
    std::string bytes;
    for (const Index n : effort<Sizes>({48, 128, 129}, {48, 128, 129}, {48})) {
      const Dense a = stack({identity(n), generator.random(n)});
      const Answer answer = solve(a);
      EXPECT_TRUE(passes(a, answer));
      for (const Dense* factor : {&answer.values, &answer.vectors}) {
        bytes.append(reinterpret_cast<const char*>(factor->entries.data()), factor->entries.size() * sizeof(Number));
      }
    }
    return std::to_string(std::hash<std::string>{}(bytes));
  }

  static bool garbage_is_bound() {
    double product = 0;
    const auto cblas_ddot = reinterpret_cast<double (*)()>(dlsym(RTLD_DEFAULT, "cblas_ddot"));
    if (cblas_ddot != nullptr) product = cblas_ddot();
    return product == VERLA_GARBAGE_RESULT && dlsym(RTLD_DEFAULT, "dsyevd_") != nullptr;
  }
};

/// Sets an environment variable until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name), before_(environment(name)) {
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { before_.empty() ? unsetenv(name_) : setenv(name_, before_.c_str(), 1); }

 private:
  const char* name_;
  std::string before_;
};

// A death test of this style starts the program anew and runs this test again, up to and including its statement.
// That process loads the garbage library before all others, and inherits the digest of this one.
TEST_P(LinkOrder, AGarbageLapackLoadedFirstChangesNoBit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const std::string own = digest();
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib";
  const std::string inherited = environment("VERLA_TEST_CLEAN_DIGEST");
  const ScopedVariable clean("VERLA_TEST_CLEAN_DIGEST", own);
  const ScopedVariable preload("LD_PRELOAD",
                               (folder / VERLA_GARBAGE_LIBRARY).string() + " " + environment("LD_PRELOAD"));
  const auto compare = [&] {
    const bool same = own == inherited && !HasFailure();
    std::cerr << (garbage_is_bound() ? "garbage loaded, " : "nothing loaded, ") << (same ? "same bits" : "other bits");
    std::_Exit(0);
  };
  EXPECT_EXIT(compare(), ::testing::ExitedWithCode(0), "garbage loaded, same bits");
}

VERLA_INSTANTIATE(LinkOrder, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
