#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace querist {

/// The name that messages use for a path: "standard input" for "-", and otherwise the path itself.
std::string name_of_file(const std::filesystem::path& path);

/// Passes a file's bytes to `visit` in blocks, decompressing gzip, and returns how many bytes there were.
/// Throws at the first block that breaks a limit of limits.hpp.
std::size_t for_each_block(const std::filesystem::path& path,
                           const std::function<void(std::string_view)>& visit);

}  // namespace querist
