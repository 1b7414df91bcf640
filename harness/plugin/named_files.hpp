#pragma once

#include <filesystem>
#include <string>
#include <vector>

// What can be known of a plugin from its command alone.
namespace querist::plugins {

/// Returns "NAME sha256:HASH; " for each word of a shell command that names a file, joined together.
std::string checksums_of_named_files(const std::string& command);
/// Returns "NAME sha256:HASH; " for the file at `path`.
std::string checksum_of_named_file(const std::string& name, const std::string& path);
/// Returns "command sha256:HASH; ", where the hash is that of the command's text, arguments included.
std::string checksum_of_command(const std::string& command);

/// The files and folders that the words of a shell command name.
std::vector<std::filesystem::path> named_paths(const std::string& command);

}  // namespace querist::plugins
