// What the command asks of the operating system. A failure throws std::system_error.
#pragma once

#include <filesystem>
#include <string>

namespace verla::cli {

void prepare_process();

/// Names are UTF-8. Given as plain characters, MinGW's library would take them for Latin-1.
inline std::filesystem::path path_of(const std::string& name) { return std::u8string(name.begin(), name.end()); }

/// If not, errno says why.
bool may_write_in(const std::filesystem::path& folder);

/// One that did not exist, whose name has other characters for the six X at the end of the pattern.
std::filesystem::path make_new_folder(const std::filesystem::path& pattern);

/// Without this, a crash of the machine could leave a new name on an empty file.
void flush_to_disk(const std::filesystem::path& path);

}  // namespace verla::cli
