#pragma once

#include <filesystem>
#include <string>
#include <vector>

// What can be known of a plugin from its command alone.
namespace querist::plugins {

/// "NAME sha256:HASH; " for each word of a shell command that is a file.
std::string checksums_of_named_files(const std::string& command);
/// One of those.
std::string checksum_of_named_file(const std::string& name, const std::string& path);
/// The same for the command itself, with its arguments.
std::string checksum_of_command(const std::string& command);

/// The files and folders that the words of a shell command name.
std::vector<std::filesystem::path> named_paths(const std::string& command);

}  // namespace querist::plugins
