// A LAPACK shared library. Integers are passed in 64 bits, which on a little-endian machine either width can read.
#include <array>
#include <bit>
#include <filesystem>
#include <utility>

#include "audit/family.hpp"
#include "io/refusal.hpp"

namespace verla::cli::audit {
namespace {

static_assert(std::endian::native == std::endian::little);

std::optional<Answer> lapack_eigh(void* driver, bool divides, specimens::Dtype dtype, const Dense& input,
                                  Triangle triangle) {
  const specimens::Traits type = traits(dtype);
  const Index n = input.rows;
  const char* const uplo = triangle == Triangle::upper ? "U" : "L";
  Stored a(dtype, input);
  Stored w(type.real, Dense(n, 1));
  Workspace work(dtype);
  // These two have their documented lengths.
  const Index real_length = 1 + 5 * n + 2 * n * n;
  const Index integer_length = 3 + 5 * n;
  Stored reals(type.real, Dense(real_length, 1));
  std::vector<Index> integers(integer_length);
  Written info;
  const auto call = [&](auto... rest) {
    invoke(driver, "V", uplo, &n, a.data(), &n, w.data(), work.array.data(), &work.length, rest..., &info,
           one_character, one_character);
  };
  for (const bool solves : {false, true}) {
    if (solves) work.grow();
    if (divides) {
      type.complex ? call(reals.data(), &real_length, integers.data(), &integer_length)
                   : call(integers.data(), &integer_length);
    } else {
      type.complex ? call(reals.data()) : call();
    }
    if (info.value() != 0) return {};
  }
  return Answer{w.widened(), a.widened()};
}

std::optional<Answer> lapack_qr(void* geqrf, void* ungqr, specimens::Dtype dtype, const Dense& input) {
  const Index n = input.rows;
  Stored a(dtype, input);
  Stored tau(dtype, Dense(n, 1));
  const auto works = [&](void* routine, auto... sizes) {
    Workspace work(dtype);
    Written info;
    invoke(routine, sizes..., a.data(), &n, tau.data(), work.array.data(), &work.length, &info);
    work.grow();
    invoke(routine, sizes..., a.data(), &n, tau.data(), work.array.data(), &work.length, &info);
    return info.value() == 0;
  };
  if (!works(geqrf, &n, &n)) return {};
  const Dense r = upper_parts(a.widened());
  if (!works(ungqr, &n, &n, &n)) return {};
  return Answer{a.widened(), r};
}

Answer lapack_rotation(void* rot, specimens::Dtype dtype, const Dense& input) {
  const Index one = 1;
  Stored x(dtype, input);
  Stored y = x;
  Stored s = x;
  Stored c(traits(dtype).real, input);
  invoke(rot, &one, x.data(), &one, y.data(), &one, c.data(), s.data());
  return {x.widened(), y.widened()};
}

/// Asks for the workspace of an empty matrix, and sees how much of `info` is written.
bool has_wide_integers(const Routine& routine, void* symbol) {
  const Index zero = 0;
  const Index one = 1;
  std::array<specimens::Number, 8> spare{};
  void* const any = spare.data();
  Written info;
  const auto ask = [&](auto... rest) {
    invoke(symbol, "V", "L", &zero, any, &one, any, any, &query, rest..., &info, one_character, one_character);
  };
  const bool complex = traits(routine.dtype).complex;
  if (routine.task == Task::qr) {
    invoke(symbol, &one, &one, any, &one, any, any, &query, &info);
  } else if (routine.name.ends_with('d')) {
    complex ? ask(any, &query, any, &query) : ask(any, &query);
  } else {
    complex ? ask(any) : ask();
  }
  return info.is_wide();
}

/// What builds put before and after LAPACK's names.
struct Naming {
  const char* prefix;
  const char* suffix;
};

Library lapack_named(const Symbols& symbols, const Naming& naming) {
  Library library{std::string("LAPACK, with names like ") + naming.prefix + "dsyevd" + naming.suffix, {}};
  std::function<bool()> is_wide;
  for (const specimens::Dtype dtype : specimens::all_dtypes) {
    const bool complex = traits(dtype).complex;
    std::string missing;
    const auto find = [&](const std::string& name) {
      const std::string symbol = naming.prefix + (letter_of(dtype) + name) + naming.suffix;
      void* const found = symbols.find(symbol);
      if (found == nullptr) missing = symbol;
      return found;
    };
    const auto add = [&](const std::string& name, Task task, void* first, decltype(Routine::solve) solve) {
      const Routine& routine = library.routines.emplace_back(Routine{
          letter_of(dtype) + name, task, dtype, false, INT64_MAX, std::exchange(missing, ""), std::move(solve)});
      if (!is_wide && routine.missing.empty() && (task == Task::eigh || task == Task::qr))
        is_wide = [=] { return has_wide_integers(routine, first); };
    };
    for (const bool divides : {true, false}) {
      const std::string name = std::string(complex ? "heev" : "syev") + (divides ? "d" : "");
      void* const driver = find(name);
      add(name, Task::eigh, driver,
          [=](const Dense& a, Triangle triangle) { return lapack_eigh(driver, divides, dtype, a, triangle); });
    }
    void* const ungqr = find(complex ? "ungqr" : "orgqr");
    void* const geqrf = find("geqrf");
    add("geqrf", Task::qr, geqrf, [=](const Dense& a, Triangle) { return lapack_qr(geqrf, ungqr, dtype, a); });
    for (const Family* family : families()) {
      for (const auto& route : family->in_lapack) {
        void* const symbol = find(route.stem_for(dtype));
        add(route.stem_for(dtype), Task::of_family, symbol,
            [=](const Dense& a, Triangle triangle) { return route.solve(symbol, dtype, a, triangle); });
        library.routines.back().family = family;
      }
    }
    if (!complex) continue;
    void* const rot = find("rot");
    add("rot", Task::rotation, rot, [=](const Dense& a, Triangle) { return lapack_rotation(rot, dtype, a); });
  }
  library.remark = [is_wide] {
    return is_wide && is_wide() ? "it has 64-bit integers, so a program that passes it LAPACK's usual 32-bit ones gets "
                                  "garbage or crashes"
                                : "";
  };
  return library;
}

}  // namespace

Library open_lapack(const std::string& path) {
  // The loader would look for a bare name only in its own folders.
  const Symbols symbols{std::filesystem::exists(path) ? std::filesystem::absolute(path).string() : path};
  for (const char* prefix : {"", "scipy_"}) {
    for (const char* suffix : {"_", "_64_", "", "_64"}) {
      Library library = lapack_named(symbols, {prefix, suffix});
      if (std::ranges::any_of(library.routines, [](const Routine& each) { return each.missing.empty(); }))
        return library;
    }
  }
  throw Refusal("it has none of LAPACK's symbols that are audited, such as dsyevd_ and dgeqrf_");
}

}  // namespace verla::cli::audit
