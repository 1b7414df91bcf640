#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace querist {

/// What messages call it. "-" is standard input.
std::string name_of_file(const std::filesystem::path& path);

/// Visits a file's bytes with gzip undone, and returns their number. Throws at the first block that breaks a
/// limit.
std::size_t for_each_block(const std::filesystem::path& path,
                           const std::function<void(std::string_view)>& visit);

}  // namespace querist
