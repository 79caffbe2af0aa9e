#include "commands/linear_system.hpp"

#include <fmt/format.h>

#include "io/refusal.hpp"

namespace verla::cli {
namespace {

Options options_of_b(const SystemArguments& arguments, const Options& options, const Input& a) {
  Options own = options;
  own.read = arguments.b_read;
  own.read.transposed = options.read.transposed;
  own.read.left_side = a.header();
  return own;
}

}  // namespace

LinearSystem::LinearSystem(const SystemArguments& arguments, const Options& options, Summary& summary)
    : a(arguments.a_path, options), b(arguments.b_path, options_of_b(arguments, options, a)) {
  promote(a, b);
  summary.input(a);
  summary.input(b);
}

void LinearSystem::require_matching() const {
  const Header& left = a.header();
  const Header& right = b.header();
  if (right.stack == left.stack && right.rows == left.rows) return;
  std::vector<Index> wanted = left.stack;
  wanted.push_back(left.rows);
  std::string cause = fmt::format("B does not match A ({0}): expected the shape ({1}) or ({1}, p), got ({2})",
                                  a.description(), fmt::join(wanted, ", "), fmt::join(right.shape(), ", "));
  const auto either_is = [&](FileKind kind) { return left.kind == kind || right.kind == kind; };
  if (either_is(FileKind::delimited) && std::abs(left.rows - right.rows) == 1) {
    cause += "; a row may be missing, or hold labels, which --labels and --b-labels name";
  }
  if (either_is(FileKind::hdf5) && !left.transposed && !right.transposed) {
    cause += "; for HDF5 from Julia or MATLAB, give --transposed";
  }
  throw Refusal(located(b.path(), right.line, cause));
}

std::vector<Index> LinearSystem::with_sides(std::vector<Index> leading) const {
  if (!b.header().vectors) leading.push_back(b.header().cols);
  return leading;
}

}  // namespace verla::cli
