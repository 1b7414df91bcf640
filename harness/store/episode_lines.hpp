#pragma once

#include <string>
#include <vector>

#include "harness/core/episode.hpp"
#include "harness/io/document.hpp"

// Writes and reads a run's episodes.jsonl, which has one line of JSON for each episode.
namespace querist {

std::string episode_line(const Episode& episode);

/// Parses one line. `file` and `line` say where it came from, for error messages.
Episode parse_episode(std::string_view text, const std::string& file, std::size_t line);
std::vector<Episode> parse_episodes(const Document& document);

}  // namespace querist
