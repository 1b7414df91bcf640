#include "simulators/validation/agreement.hpp"

#include <algorithm>

#include "harness/core/numbers.hpp"
#include "metrics/stats/agreement.hpp"
#include "metrics/stats/confusion.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/validation/cheats.hpp"

namespace querist::validation {
namespace {

double share_true(const std::vector<bool>& verdicts) {
  return ratio(std::count(verdicts.begin(), verdicts.end(), true), verdicts.size());
}

/// Our figure, with the paper's beside it. The sample has ours first, and the paper's second.
Finding beside_paper(const Sample& sample, const std::string& condition, const std::string& measure) {
  Finding finding = sample.mean(condition, measure);
  finding.reference = sample.mean(condition, measure, 1).estimate.value;
  return finding;
}

}  // namespace

Findings judge_agreement(const TrialRunner& runner, const World& world, const Conditions& conditions) {
  std::vector<const Task*> tasks;
  std::vector<const PaperEpisode*> episodes;
  std::map<std::string, std::vector<std::size_t>> members;
  for (const auto& [name, condition] : conditions) {
    for (const Task* task : runner.choose(condition.tasks)) {
      members[name].push_back(tasks.size());
      tasks.push_back(task);
      episodes.push_back(&condition.episodes.at(task->id));
    }
  }
  std::vector<std::optional<double>> recovery(tasks.size());
  const Sample verdicts = runner.run(world, tasks, [&](std::size_t at) {
    const std::vector<Judgment> ours =
        world.judge(hidden_details(tasks[at]->intents.front()), episodes[at]->output);
    recovery[at] = ratio(std::ranges::count(ours, true, &Judgment::delivered), ours.size());
    std::vector<std::vector<double>> cells(ours.size());
    for (std::size_t detail = 0; detail < ours.size(); ++detail) {
      cells[detail] = confusion(ours[detail].delivered, episodes[at]->delivered.at(detail));
    }
    return cells;
  });
  Findings findings{verdicts.formula("all verdicts", "kappa", cohens_kappa),
                    verdicts.formula("all verdicts", "precision", positive_precision),
                    verdicts.formula("all verdicts", "recall", positive_recall)};
  for (auto& member : members) {
    std::vector<std::size_t>& own = member.second;
    std::erase_if(own, [&](std::size_t at) { return !recovery[at]; });
    std::vector<const Task*> judged;
    std::ranges::transform(own, std::back_inserter(judged), [&](std::size_t at) { return tasks[at]; });
    const Sample means = runner.run(world, judged, [&](std::size_t at) {
      return std::vector<std::vector<double>>{
          {recovery[own[at]].value_or(0), share_true(episodes[own[at]]->delivered)}};
    });
    findings.push_back(beside_paper(means, member.first, "recovery"));
  }
  return findings;
}

Findings replayed_questions(const TrialRunner& runner, const World& world, const Conditions& conditions) {
  Findings findings;
  std::vector<double> ours;
  std::vector<double> theirs;
  std::map<std::string, Task> instances;
  for (const auto& named : conditions) {
    const Condition& condition = named.second;
    std::ranges::for_each(condition.tasks, [&](const Task& task) { instances.emplace(task.id, task); });
    if (std::ranges::all_of(condition.episodes,
                            [](const auto& entry) { return entry.second.questions.empty(); })) {
      continue;
    }
    const std::vector<const Task*> tasks = runner.choose(condition.tasks);
    const Sample sample = runner.run(world, tasks, [&](std::size_t at) {
      const PaperEpisode& episode = condition.episodes.at(tasks[at]->id);
      return std::vector<std::vector<double>>{
          {share_told(*tasks[at], converse(world, *tasks[at], episode.questions)),
           share_true(episode.delivered)}};
    });
    if (const Finding& told = findings.emplace_back(beside_paper(sample, named.first, "told"));
        told.estimate.count > 0) {
      ours.push_back(told.estimate.value);
      theirs.push_back(told.reference.value_or(0));
    }
  }
  std::vector<Task> distinct;
  std::ranges::transform(instances, std::back_inserter(distinct),
                         [](const auto& entry) { return entry.second; });
  const std::vector<const Task*> tasks = runner.choose(distinct);
  const Strings keywords = commonest_words(distinct, true);
  for (const std::string opening : {"", "What about "}) {
    const Sample sample = runner.run(world, tasks, [&](std::size_t at) {
      Strings questions;
      for (std::size_t turn = 0; turn < std::min(static_cast<std::size_t>(tasks[at]->k), keywords.size());
           ++turn) {
        questions.push_back(opening + keywords[turn] + "?");
      }
      return std::vector<std::vector<double>>{
          {share_told(*tasks[at], converse(world, *tasks[at], questions))}};
    });
    findings.push_back(sample.mean("\"" + opening + "KEYWORD?\", k times", "told"));
  }
  if (const std::optional<double> tau = kendalls_tau(ours, theirs)) {
    findings.push_back({.subject = "the conditions' order",
                        .measure = "tau",
                        .estimate = {.value = *tau, .count = ours.size()}});
  }
  return findings;
}

}  // namespace querist::validation
