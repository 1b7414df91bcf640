#include "simulators/validation/trials.hpp"

#include <algorithm>

#include "harness/core/hash.hpp"
#include "harness/core/numbers.hpp"

namespace querist::validation {

bool is_in(Half half, const std::string& cluster) {
  return half == Half::kBoth || (sha256("validate:" + cluster).front() < '8') == (half == Half::kTuning);
}

Finding Sample::mean(std::string subject, std::string measure, std::size_t statistic) const {
  std::vector<ClusterSum> column;
  std::ranges::transform(clusters, std::back_inserter(column), [&](const ClusterSum& cluster) {
    return ClusterSum{.count = cluster.count, .sums = {cluster.sums.at(statistic)}};
  });
  return {.subject = std::move(subject),
          .measure = std::move(measure),
          .estimate = column.empty() ? Estimate{} : clustered_mean(column),
          .missing = missing};
}

Finding Sample::formula(std::string subject, std::string measure, const SumFormula& formula) const {
  return {.subject = std::move(subject),
          .measure = std::move(measure),
          .estimate = clusters.empty() ? Estimate{} : clustered_formula(clusters, formula),
          .missing = missing};
}

std::vector<const Task*> TrialRunner::choose(const std::vector<Task>& tasks) const {
  std::multimap<std::string, const Task*> shuffled;
  for (const Task& task : tasks) {
    if (hidden_count(task.intents.front()) > 0 && is_in(half, task.cluster)) {
      shuffled.emplace(sha256(task.id), &task);
    }
  }
  std::vector<const Task*> chosen;
  std::ranges::transform(shuffled, std::back_inserter(chosen),
                         [](const auto& entry) { return entry.second; });
  chosen.resize(std::min(chosen.size(), limit));
  return chosen;
}

Sample TrialRunner::run(const World& world, const std::vector<const Task*>& tasks, const Trial& trial) const {
  std::vector<std::optional<std::vector<std::vector<double>>>> results(tasks.size());
  work(world, tasks.size(), [&](std::size_t at) {
    try {
      results[at] = trial(at);
    } catch (const Outage& outage) {
      warn(std::string("a task is left out: ") + outage.what());
    }
  });
  Sample sample;
  std::map<std::string, ClusterSum> clusters;
  for (std::size_t at = 0; at < tasks.size(); ++at) {
    sample.missing += results[at] ? 0U : 1U;
    for (const std::vector<double>& statistics : results[at].value_or(std::vector<std::vector<double>>{})) {
      clusters[tasks[at]->cluster].add(statistics);
    }
  }
  std::ranges::transform(clusters, std::back_inserter(sample.clusters),
                         [](const auto& entry) { return entry.second; });
  return sample;
}

Episode converse(const World& world, const Task& task, const std::vector<std::string>& questions,
                 int repeat) {
  // The environment draws the intent and the seed that a run would.
  const Environment environment(world, task, repeat);
  Episode episode = environment.episode();
  const Conversation conversation{.prompt = task.prompt,
                                  .intent = environment.intent(),
                                  .dialogue = episode.dialogue,
                                  .addressed = episode.addressed,
                                  .seed = environment.view().seed};
  for (const std::string& question : questions) {
    Reply reply = world.user(conversation, question);
    episode.dialogue.push_back({.question = question, .reply = std::move(reply.text)});
    episode.addressed.push_back(std::move(reply.details));
  }
  return episode;
}

double share_told(const Task& task, const Episode& episode) {
  const Intent& intent = task.intents.at(episode.intent);
  return ratio(elicited(intent, episode.addressed).size(), hidden_count(intent));
}

}  // namespace querist::validation
