#include "output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "io/refusal.hpp"
#include "system.hpp"

namespace verla::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_to_write(const fs::path& path, std::string_view cause) {
  throw Refusal(located(path.string(), 0, fmt::format("cannot write there: {}", cause)), "output_failed");
}

void require_writable(const fs::path& directory) {
  std::error_code ignored;
  fs::path existing = fs::absolute(directory);
  while (!fs::exists(existing, ignored) && existing.has_relative_path()) existing = existing.parent_path();
  if (!fs::is_directory(existing, ignored)) refuse_to_write(directory, existing.string() + " is not a folder");
  if (!may_write_in(existing)) refuse_to_write(directory, std::generic_category().message(errno));
}

}  // namespace

Output::Output(const Options& options, std::vector<const Input*> inputs)
    : inputs_(std::move(inputs)), directory_(path_of(options.directory)), format_(options.format) {
  const bool read_transposed =
      std::ranges::any_of(inputs_, [](const Input* input) { return input->header().transposed; });
  transposed_ = format_ == Format::h5 && (options.read.transposed || read_transposed);
  if (options.read.transposed && !read_transposed && !transposed_) {
    throw Refusal(
        located(inputs_.front()->path(), 0, "--transposed is for HDF5, and neither the input nor the output is"));
  }
  if (wanted()) require_writable(directory_);
}

Output::~Output() {
  std::error_code ignored;
  if (!staging_.empty()) fs::remove_all(staging_, ignored);
}

std::string Output::file_name(const std::string& name) const {
  return fmt::format("{}.{}", name, extension_of(format_));
}

void Output::plan(const std::string& name, std::size_t rank, bool computed) const {
  if (!wanted()) return;
  std::error_code ignored;
  // Resolved first, because new/.. does not exist until new has been made.
  const fs::path target = directory_ / file_name(name);
  const fs::path resolved = fs::weakly_canonical(fs::absolute(target), ignored);
  const bool is_input = std::ranges::any_of(
      inputs_, [&](const Input* input) { return fs::equivalent(resolved, path_of(input->path()), ignored); });
  if (!computed) {
    if (is_input || !fs::is_regular_file(resolved, ignored)) return;
    refuse_to_write(
        directory_,
        fmt::format(
            "{} of an earlier run would stay beside the new results; remove it, or choose another folder with -o",
            file_name(name)));
  }
  if (is_input) refuse_to_write(target, "it is the input; choose another folder with -o");
  if (fs::is_directory(resolved, ignored)) refuse_to_write(target, "it is a folder");
  const std::size_t dimensions = rank + stack().size();
  if (dimensions > 2 && !holds_stacks(format_)) {
    refuse_to_write(
        target,
        fmt::format("for this stack it has {} dimensions, and text holds two; choose --format npy or h5", dimensions));
  }
}

void Output::stage(const std::string& name, const Array& array) {
  if (!wanted()) return;
  const std::string file = file_name(name);
  try {
    if (staging_.empty()) {
      fs::create_directories(directory_);
      staging_ = make_new_folder(directory_ / ".verla-XXXXXX");
    }
    write_array((staging_ / file).string(), format_, name, array);
    flush_to_disk(staging_ / file);
  } catch (const std::system_error& error) {
    refuse_to_write(directory_ / file, error.code().message());
  }
  staged_.push_back(file);
}

std::vector<std::string> Output::commit() {
  std::ranges::sort(staged_);
  std::vector<std::string> paths;
  for (const std::string& file : staged_) {
    std::error_code error;
    fs::rename(staging_ / file, directory_ / file, error);
    if (error) {
      // Half of a new answer beside half of an old one would pass for a whole.
      std::error_code ignored;
      for (const std::string& path : paths) fs::remove(path_of(path), ignored);
      refuse_to_write(directory_ / file, error.message());
    }
    paths.push_back((directory_ / file).string());
  }
  return paths;
}

}  // namespace verla::cli
