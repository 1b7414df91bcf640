#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "harness/core/task.hpp"
#include "harness/io/document.hpp"

// The runs that the authors of Learning to Clarify released, with their judge's verdicts.
namespace querist::validation {

struct PaperEpisode {
  std::vector<std::string> questions;
  std::string output;
  /// The verdict of the paper's judge on each hidden detail, in the task's order.
  std::vector<bool> delivered;
};

/// One model in one asking mode against one user.
struct Condition {
  std::vector<Task> tasks;
  /// The episodes, by the task's id.
  std::map<std::string, PaperEpisode> episodes;
};

/// The conditions by name, such as "fixed-asking patient base_model".
using Conditions = std::map<std::string, Condition>;

/// Reads the whole release: every folder below `root` that has episodes.jsonl and judgments.jsonl.
/// `instances` are the released tasks, which those files name by their ids.
Conditions read_release(const std::filesystem::path& root, const Document& instances,
                        const std::vector<Task>& tasks);

/// Reads an excerpt in one file, whose lines hold their tasks too.
Conditions read_excerpt(const Document& document);

}  // namespace querist::validation
