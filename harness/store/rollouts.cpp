#include "harness/store/rollouts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/numbers.hpp"
#include "harness/io/files.hpp"
#include "harness/store/episode_lines.hpp"
#include "harness/store/read_episodes.hpp"

namespace querist {
namespace {

constexpr const char* kWorldFile = "environment.json";
constexpr std::string_view kStepPrefix = "step-";

std::filesystem::path rollouts_file(const std::filesystem::path& training, std::size_t step) {
  return training / kRolloutsFolder / fmt::format("{}{}.jsonl", kStepPrefix, step);
}

}  // namespace

void save_rollouts(const std::filesystem::path& training, const Manifest& manifest, std::size_t step,
                   std::vector<Episode> episodes) {
  std::map<std::string, int> counts;
  std::string lines;
  for (Episode& episode : episodes) {
    episode.repeat = counts[episode.task]++;
    lines += episode_line(episode);
  }
  write_atomically(make_folder(training / kRolloutsFolder) / kWorldFile, manifest_json(manifest));
  write_atomically(rollouts_file(training, step), lines);
}

std::vector<std::size_t> steps_with_rollouts(const std::filesystem::path& training) {
  std::vector<std::size_t> steps;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(training / kRolloutsFolder, absent)) {
    const std::string name = entry.path().stem();
    const std::optional<std::size_t> step = name.starts_with(kStepPrefix)
                                                ? parse_number<std::size_t>(name.substr(kStepPrefix.size()))
                                                : std::nullopt;
    if (step && entry.path() == rollouts_file(training, *step)) {
      steps.push_back(*step);
    }
  }
  std::ranges::sort(steps);
  return steps;
}

StoredRun read_rollouts(const std::filesystem::path& training, std::optional<std::size_t> step) {
  const std::vector<std::size_t> steps = steps_with_rollouts(training);
  if (steps.empty()) {
    throw InputError(
        fmt::format("{} holds no rollouts; a training saves those of its reinforcement steps, unless "
                    "reinforce.save_rollouts_every is 0",
                    training.string()));
  }
  if (step && !std::ranges::binary_search(steps, *step)) {
    throw InputError(fmt::format("{} has no rollouts of step {}; it has those of {} steps, from {} to {}",
                                 training.string(), *step, steps.size(), steps.front(), steps.back()));
  }
  const std::filesystem::path path = rollouts_file(training, step.value_or(steps.back()));
  EpisodeFile file = read_episodes(path, false, [](const Episode& /*episode*/) {});
  return {.folder = path,
          .manifest = parse_manifest(read_document(training / kRolloutsFolder / kWorldFile)),
          .episodes = std::move(file.episodes),
          .checksum = file.checksum};
}

}  // namespace querist
