#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/io/data_files.hpp"

namespace querist {

/// A number that someone else measured, under their own protocol. It is never ranked.
struct Reported {
  std::string system;
  std::string suite;
  std::string metric;
  /// The number as its source printed it.
  std::string value;
  std::string protocol;
  std::string source;
};

/// Reads CSV with the columns system, suite, metric, value, protocol and source.
std::vector<Reported> parse_reported(const Document& document);

/// False for a metric that may not be a score at all, such as a count of turns.
bool has_known_scale(const Reported& number);

/// Returns a score on the scale from 0 to 100, with the digits that its source printed. Any other number is
/// returned as it is. Throws an InputError where the file's numbers, `all`, leave the scale in doubt.
std::string in_percent(const Reported& number, std::span<const Reported> all);

/// The files of results/assets/.
std::span<const BundledFile> bundled_assets();
std::string asset(std::string_view name);

}  // namespace querist
