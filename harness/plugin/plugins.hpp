#pragma once

#include <string>

#include "harness/run/player.hpp"

namespace querist {

/// `exec:COMMAND`: children that speak the plugin protocol on their standard streams.
PlayerEntry exec_player();

/// `native:LIBRARY`: the same messages, through querist/plugin.h.
PlayerEntry native_player();

namespace plugins {

/// "NAME sha256:HASH; " for each word of a shell command that is a file.
std::string checksums_of_named_files(const std::string& command);
/// One of those.
std::string checksum_of_named_file(const std::string& name, const std::string& path);

}  // namespace plugins
}  // namespace querist
