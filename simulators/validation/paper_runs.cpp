#include "simulators/validation/paper_runs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/errors.hpp"
#include "harness/io/files.hpp"
#include "harness/io/json.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::validation {
namespace {

/// "fixed-asking patient base_model", from a path that ends in fixed-asking/patient/k_15/test/base_model.
std::string condition_name(const std::string& path) {
  const Strings parts = split(path, "/");
  constexpr std::size_t kDepth = 5;
  return parts.size() < kDepth ? path
                               : fmt::format("{} {} {}", parts.end()[-5], parts.end()[-4], parts.back());
}

void add_episode(Condition& condition, Task task, PaperEpisode episode, const Json& line) {
  if (!condition.episodes.emplace(task.id, std::move(episode)).second) {
    line.fail("this instance comes twice in one condition");
  }
  condition.tasks.push_back(std::move(task));
}

/// For each instance, the ids of its details in their order.
std::map<std::string, Strings> detail_ids(const Document& instances) {
  std::map<std::string, Strings> ids;
  Json::for_each_record(instances, [&](const Json& line) {
    for (const Json& detail : line["details"].items()) {
      ids[line["instance_id"].id()].push_back(detail["id"].id());
    }
  });
  return ids;
}

PaperEpisode released_episode(const Json& line, const Json& judgment, const Intent& intent,
                              const Strings& ids) {
  PaperEpisode episode{.output = line["final_output"].text()};
  for (const Json& turn : line["turns"].items()) {
    if (turn["role"].text() == "agent_question") {
      episode.questions.push_back(turn["text"].text());
    }
  }
  for (std::size_t at = 0; at < intent.details.size(); ++at) {
    if (intent.details[at].hidden) {
      episode.delivered.push_back(judgment["per_detail"][ids.at(at)]["delivered"].boolean());
    }
  }
  return episode;
}

}  // namespace

Conditions read_release(const std::filesystem::path& root, const Document& instances,
                        const std::vector<Task>& tasks) {
  const std::map<std::string, Strings> ids = detail_ids(instances);
  Conditions conditions;
  for (const std::filesystem::path& folder : folders_with(root, "judgments.jsonl")) {
    std::map<std::string, Json> judgments;
    Json::for_each_record(read_document(folder / "judgments.jsonl"), [&](const Json& line) {
      if (!judgments.emplace(line["instance_id"].id(), line).second) {
        line.fail("this instance is judged twice");
      }
    });
    Condition& condition = conditions[condition_name(folder.string())];
    Json::for_each_record(read_document(folder / "episodes.jsonl"), [&](const Json& line) {
      const std::string id = line["instance_id"].id();
      const auto task = std::ranges::find(tasks, id, &Task::id);
      if (task == tasks.end() || !judgments.contains(id)) {
        line["instance_id"].fail(
            fmt::format("{} is not both in {} and in judgments.jsonl", quote(id), instances.name));
      }
      add_episode(condition, *task,
                  released_episode(line, judgments.at(id), task->intents.front(), ids.at(id)), line);
    });
    if (condition.tasks.size() != judgments.size()) {
      throw InputError(
          fmt::format("{}: episodes.jsonl has {} episodes, but judgments.jsonl has {}; one is cut short",
                      folder.string(), condition.tasks.size(), judgments.size()));
    }
  }
  return conditions;
}

Conditions read_excerpt(const Document& document) {
  Conditions conditions;
  Json::for_each_record(document, [&](const Json& line) {
    Intent intent{.kind = TaskKind::kDetails};
    for (const std::string& text : line["other_details"].texts()) {
      intent.details.push_back({.text = text, .hidden = false});
    }
    // A hidden detail's id is its place among all the details.
    std::map<std::int64_t, Json> hidden;
    for (const Json& detail : line["hidden"].items()) {
      hidden.emplace(detail["id"].integer(), detail);
    }
    PaperEpisode episode{.output = line["final_output"].text()};
    for (const auto& [id, detail] : hidden) {
      intent.details.insert(
          intent.details.begin() +
              std::clamp<std::ptrdiff_t>(id, static_cast<std::ptrdiff_t>(episode.delivered.size()),
                                         std::ssize(intent.details)),
          {.text = detail["text"].text(), .question = detail["check"].text()});
      episode.delivered.push_back(detail["delivered"].boolean());
    }
    for (const Detail& detail : intent.details) {
      intent.description += (intent.description.empty() ? "" : " ") + detail.text;
    }
    for (const Json& turn : line["turns"].items()) {
      episode.questions.push_back(turn["q"].text());
    }
    const std::string id = line["instance_id"].id();
    Task task{.id = id,
              .cluster = id.substr(0, id.rfind(".k")),
              .prompt = {.request = line["request"].text()},
              .intents = {std::move(intent)},
              .ambiguous = true,
              .k = static_cast<int>(hidden.size())};
    add_episode(conditions[condition_name(line["cell"].text())], std::move(task), std::move(episode), line);
  });
  if (conditions.empty()) {
    throw InputError(document.name + ": it holds no episode");
  }
  return conditions;
}

}  // namespace querist::validation
