#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "harness/store/run_store.hpp"

namespace querist {

struct TidyCell {
  enum class Kind : std::uint8_t { kText, kWhole, kReal };

  std::string name;
  /// Empty for a number that the row lacks.
  std::string text;
  Kind kind = Kind::kText;
};

/// Rows of one table have the same names in the same order.
using Cells = std::vector<TidyCell>;

/// A row for each episode, and a column for each setting, tag, per-episode score and measure of the dialogue.
void for_each_episode_row(std::span<const StoredRun> runs, bool with_text,
                          const std::function<void(const Cells&)>& visit);
std::string episodes_csv(std::span<const StoredRun> runs, bool with_text);

/// A row for each run and metric, with its error.
void for_each_summary_row(std::span<const StoredRun> runs, const std::function<void(const Cells&)>& visit);
std::string summaries_csv(std::span<const StoredRun> runs);

}  // namespace querist
