#include "results/episodes/inspect_log.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "harness/core/hash.hpp"
#include "results/labels.hpp"

namespace querist {
namespace {

/// A run records no time, so this is when its summary was written.
std::chrono::sys_seconds finish_of(const StoredRun& run) {
  return std::chrono::floor<std::chrono::seconds>(
      std::chrono::file_clock::to_sys(std::filesystem::last_write_time(run.folder / kSummaryFile)));
}

std::string log_id(const StoredRun& run) {
  return sha256(manifest_json(run.manifest) + run.checksum).substr(0, 22);
}

std::string model_of(const StoredRun& run) {
  const Settings& settings = run.manifest.settings;
  return settings.name.empty() ? fmt::to_string(settings.policy) : settings.name;
}

/// Inspect shows the first score, so the headline goes there.
template <typename Value>
std::vector<std::pair<std::string, Value>> headline_first(const std::map<std::string, Value>& metrics,
                                                          const StoredRun& run) {
  std::vector<std::pair<std::string, Value>> ordered(metrics.begin(), metrics.end());
  std::ranges::stable_partition(ordered,
                                [&](const auto& metric) { return metric.first == run.manifest.headline; });
  return ordered;
}

JsonOutput inspect_results(const StoredRun& run) {
  const Summary summary = summarize_scores(run.episodes);
  JsonOutput scores = JsonOutput::array();
  for (const auto& [name, estimate] : headline_first(summary.metrics, run)) {
    JsonOutput metrics;
    const auto add = [&](const char* part, double value) {
      metrics[part] = {{"name", part}, {"value", value}};
    };
    add("value", estimate.value);
    if (const std::optional<Uncertainty>& error = estimate.uncertainty) {
      add("stderr", error->se);
      add("ci_low", error->low);
      add("ci_high", error->high);
    }
    scores.push_back(
        {{"name", name},
         {"scorer", name},
         {"scored_samples", estimate.count},
         {"metrics", metrics},
         {"metadata", {{"method", error_method(name, estimate)}, {"clusters", estimate.clusters}}}});
  }
  return {{"total_samples", summary.counts.episodes},
          {"completed_samples", summary.counts.episodes - summary.counts.missing},
          {"scores", scores},
          {"metadata",
           {{"policy_errors", summary.counts.policy_errors}, {"truncated", summary.counts.truncated}}}};
}

JsonOutput inspect_header(const StoredRun& run) {
  const Manifest& manifest = run.manifest;
  const std::string time = fmt::format("{:%FT%T}+00:00", finish_of(run));
  const std::string id = log_id(run);
  JsonOutput arguments = setting_json(manifest);
  arguments["patience"] = fmt::to_string(manifest.settings.patience);
  arguments["ask"] = manifest.settings.ask;
  Strings tags;
  for (const auto& [tag, applies] : {std::pair{"privileged", manifest.privileged},
                                     {"incomplete", run.episodes.count(Status::kMissing) > 0}}) {
    if (applies) {
      tags.emplace_back(tag);
    }
  }
  return {
      {"version", 2},
      {"status", "success"},
      {"eval",
       {{"eval_id", id},
        {"run_id", id},
        {"task_id", id},
        {"created", time},
        {"task", manifest.suite_label()},
        {"task_version", manifest.protocol},
        {"task_args", arguments},
        {"tags", tags},
        {"dataset", {{"name", manifest.suite_label()}, {"samples", run.episodes.task_count()}}},
        {"model", model_of(run)},
        {"config", {{"epochs", manifest.settings.repeats}}},
        {"packages", {{"querist", manifest.version}}},
        {"metadata",
         {{"notes", setting_notes({&manifest})}, {"manifest", JsonOutput::parse(manifest_json(manifest))}}}}},
      {"plan", JsonOutput::object()},
      {"results", inspect_results(run)},
      {"stats", {{"started_at", time}, {"completed_at", time}}}};
}

/// The conversation as the task and the episode have it, which is not the policy's own prompt.
JsonOutput inspect_messages(const Task* task, const Episode& episode) {
  JsonOutput messages = JsonOutput::array();
  const auto add = [&](const char* role, const std::string& text) {
    if (!text.empty()) {
      messages.push_back({{"id", std::to_string(messages.size())}, {"role", role}, {"content", text}});
    }
  };
  if (task != nullptr) {
    add("system", task->prompt.context);
    for (const PastTurn& turn : task->prompt.history) {
      add("user", turn.question);
      add("assistant", turn.answer);
    }
    add("user", task->prompt.request);
  }
  for (const Exchange& exchange : episode.dialogue) {
    add("assistant", exchange.question);
    add("user", exchange.reply);
  }
  add("assistant", episode.answer);
  return messages;
}

JsonOutput inspect_sample(const StoredRun& run, const Episode& episode, const Task* task,
                          const std::string& gold) {
  JsonOutput scores = JsonOutput::object();
  for (const auto& [name, value] : headline_first(episode.scores.values, run)) {
    scores[name] = {{"value", value}};
    if (name == run.manifest.headline) {
      scores[name]["answer"] = episode.answer;
    }
  }
  const JsonOutput answer{
      {"message", {{"id", "answer"}, {"role", "assistant"}, {"content", episode.answer}}}};
  JsonOutput sample{{"id", episode.task},
                    {"epoch", episode.repeat + 1},
                    {"input", task == nullptr ? "" : task->prompt.request},
                    {"target", gold},
                    {"messages", inspect_messages(task, episode)},
                    {"output", {{"model", model_of(run)}, {"choices", JsonOutput::array({answer})}}},
                    {"scores", scores},
                    {"metadata",
                     {{"cluster", episode.cluster},
                      {"ambiguous", or_null(episode.ambiguous)},
                      {"status", kStatusNames.at(static_cast<std::size_t>(episode.status))},
                      {"error", episode.error}}}};
  // Inspect leaves a sample with an error out of its means. A policy's own error counts, with its scores.
  if (episode.status == Status::kMissing) {
    sample["error"] = {
        {"message", episode.error}, {"traceback", episode.error}, {"traceback_ansi", episode.error}};
  }
  return sample;
}

}  // namespace

std::string inspect_log_name(const StoredRun& run) {
  std::string task = run.manifest.settings.suite;
  std::ranges::replace_if(task, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  return fmt::format("{:%FT%H-%M-%S}+00-00_{}_{}.json", finish_of(run), task, log_id(run));
}

void write_inspect_log(const StoredRun& run, const TaskIndex& tasks, const EpisodeColumns& columns,
                       const std::function<void(std::string_view)>& write) {
  // The samples go inside the header's object, before its closing brace.
  std::string header = compact(inspect_header(run));
  header.pop_back();
  write(header + R"(,"samples":[)");
  const auto gold_of = column_named(columns, "gold").cell;
  run.episodes.for_each([&](const Episode& episode, std::size_t row) {
    write(row == 0 ? "\n" : ",\n");
    write(compact(inspect_sample(run, episode, tasks.find(run.manifest, episode), gold_of(run, episode))));
  });
  write("\n]}\n");
}

}  // namespace querist
