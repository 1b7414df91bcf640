#pragma once

#include <string>
#include <vector>

#include "harness/core/episode.hpp"
#include "harness/io/document.hpp"

// episodes.jsonl.
namespace querist {

std::string episode_line(const Episode& episode);

std::vector<Episode> parse_episodes(const Document& document);

}  // namespace querist
