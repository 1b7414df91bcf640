#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/core/catalog.hpp"
#include "harness/core/episode.hpp"
#include "harness/core/policy.hpp"
#include "harness/core/rules.hpp"
#include "harness/core/simulators.hpp"
#include "harness/core/task.hpp"
#include "harness/io/data_files.hpp"
#include "harness/io/fetch.hpp"

namespace querist {

/// A finished episode with all that scoring it needs.
struct Outcome {
  const Task& task;
  const Intent& intent;
  const Episode& episode;
  const Judge& judge;
  Rules rules;
};

/// Final answers by task id.
using Predictions = std::map<std::string, std::string>;

/// A benchmark, loaded.
struct Suite {
  std::string name;
  /// Such as "pacific@1". A change to how tasks are built or scored is a new protocol.
  std::string protocol;
  TaskKind kind = TaskKind::kAnswer;
  std::string headline;
  std::string instructions;
  std::vector<Task> tasks;
  /// A hash of any data that scoring uses beyond the tasks.
  std::string scoring_data;
  /// A question is the turn's output and gets no reply, as when a conversation is scored turn by turn.
  bool ask_ends_episode = false;

  /// A failed policy arrives with an empty answer, and must score 0.
  std::function<Scores(const Outcome&)> score;
  /// The best answer for one who has been told the hidden details at these positions, and no others.
  std::function<std::string(const Task&, const Intent&, const std::vector<std::size_t>& told)> best_answer;
  /// Reads the benchmark's own prediction format.
  std::function<Predictions(const Document&)> read_predictions;
  /// Set where stored answers had the intent without asking. It says why, and marks their run as privileged.
  std::string predictions_advantage;
  /// A warning for whoever reads this split's scores.
  std::string caveat;
  /// May be unset.
  std::function<std::vector<Example>()> training;
};

struct SuiteEntry {
  /// Its options include `seed` and `question_cost`.
  Listing listing;
  /// The first is the default.
  std::vector<Split> splits;
  std::vector<Download> downloads;
  std::function<Suite(DataFiles&, const Options&, const Warn&)> load;
};

}  // namespace querist
