#pragma once

#include <string>
#include <vector>

#include "harness/core/episode.hpp"
#include "harness/io/document.hpp"

// episodes.jsonl.
namespace querist {

std::string episode_line(const Episode& episode);

/// That line of the file of that name.
Episode parse_episode(std::string_view text, const std::string& file, std::size_t line);
std::vector<Episode> parse_episodes(const Document& document);

}  // namespace querist
