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
  /// As it was printed.
  std::string value;
  std::string protocol;
  std::string source;
};

/// Reads CSV with those columns.
std::vector<Reported> parse_reported(const Document& document);

/// Its value from 0 to 100, with the digits that were printed. A metric whose scale is unknown is marked.
std::string in_percent(const Reported& number, std::span<const Reported> all);

/// The files of results/assets/.
std::span<const BundledFile> bundled_assets();
std::string asset(std::string_view name);

}  // namespace querist
