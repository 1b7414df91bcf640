#include "policies/neural/training/experience.hpp"

#include <fmt/format.h>

#include <numeric>

#include "harness/core/random.hpp"
#include "harness/core/rewards.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::neural {
namespace {

struct Draw {
  std::size_t task;
  /// Each epoch meets new intents and patience, and none meets those of an evaluation's first repeat.
  int repeat;
};

/// Goes through the tasks in an order that is shuffled for each epoch.
std::vector<Draw> draws_for(const Gatherer& gatherer, const std::string& stage, std::size_t step) {
  const Recipe& recipe = *gatherer.recipe;
  const std::size_t count = (stage == "train" ? recipe.train : recipe.warm_start).count("tasks_per_step");
  std::vector<std::size_t> order(gatherer.environment->tasks);
  std::vector<Draw> draws;
  for (std::size_t number = (step - 1) * count; number < step * count; ++number) {
    const std::size_t epoch = number / order.size();
    if (draws.empty() || number % order.size() == 0) {
      Random random(fmt::format("{}:{}:{}", recipe.train.text("seed"), stage, epoch));
      std::iota(order.begin(), order.end(), 0);
      random.shuffle(order);
    }
    draws.push_back({.task = order[number % order.size()], .repeat = static_cast<int>(epoch + 1)});
  }
  return draws;
}

double score_of(const Episode& episode, const std::string& metric) {
  if (!episode.scores.values.contains(metric)) {
    Strings names;
    std::ranges::transform(episode.scores.values, std::back_inserter(names),
                           [](const auto& score) { return score.first; });
    throw InputError(fmt::format(
        "reinforce.reward must be a score of every episode, and the task {} has no {}; it has: {}",
        quote(episode.task), quote(metric), join(names, ", ")));
  }
  return episode.scores.values.at(metric);
}

class Means {
 public:
  void add(const std::string& name, double value) { seen_[name].push_back(value); }

  void add(const Episode& episode, const Rollout& rollout) {
    add("reward", *rollout.reward);
    add("questions", static_cast<double>(episode.dialogue.size()));
    add("policy_errors", episode.status == Status::kPolicyError ? 1 : 0);
    if (episode.ambiguous) {
      add(*episode.ambiguous ? "ask_recall" : "ask_fpr", episode.dialogue.empty() ? 0 : 1);
    }
    for (std::size_t turn = 0; turn < rollout.gains.size(); ++turn) {
      add(episode.addressed.at(turn).empty() ? "gain_of_other_replies" : "gain_of_useful_replies",
          rollout.gains[turn]);
    }
  }

  [[nodiscard]] std::map<std::string, double> values() const {
    std::map<std::string, double> means;
    for (const auto& [name, numbers] : seen_) {
      means[name] =
          std::accumulate(numbers.begin(), numbers.end(), 0.0) / static_cast<double>(numbers.size());
    }
    return means;
  }

 private:
  std::map<std::string, std::vector<double>> seen_;
};

}  // namespace

Experience Gatherer::demonstrations(const std::string& stage, std::size_t step) const {
  Experience experience;
  for (const Draw& draw : draws_for(*this, stage, step)) {
    for (const Demonstration& shown : environment->demonstrate(draw.task, draw.repeat)) {
      std::ranges::move(actor->imitate(shown), std::back_inserter(experience.batch.sequences));
    }
  }
  return experience;
}

Experience Gatherer::rollouts(std::size_t step) const {
  const std::vector<Draw> draws = draws_for(*this, "train", step);
  const std::size_t size = recipe->reinforce.count("group");
  std::vector<Played> played = actor->play(
      draws.size() * size, {.temperature = recipe->reinforce.amount("temperature")},
      fmt::format("{} {}", recipe->train.text("seed"), step), [&](std::size_t at, const Policy& policy) {
        return environment->play(draws[at / size].task, draws[at / size].repeat, policy);
      });
  if (std::ranges::all_of(played, [](const Played& one) { return one.episode.status == Status::kMissing; })) {
    throw Interrupted("every episode of a step is missing: " + played.front().episode.error);
  }
  if (with_reference) {
    with_reference([&](const Reference& reference) {
      for (std::size_t at = 0; at < played.size(); ++at) {
        played[at].episode.scores.breakdown["information_gain"] =
            environment->gains(draws[at / size].task, played[at].episode, reference);
      }
    });
  }

  const bool is_cigask = recipe->method() == "cigask";
  const std::string& named = recipe->reinforce.text("reward");
  std::vector<Group> groups(draws.size());
  Means means;
  for (std::size_t at = 0; at < played.size(); ++at) {
    Episode& episode = played[at].episode;
    Rollout& rollout = groups[at / size].emplace_back(Rollout{.calls = std::move(played[at].calls)});
    means.add("missing", episode.status == Status::kMissing ? 1 : 0);
    if (episode.status != Status::kMissing) {
      const double score = score_of(episode, named.empty() ? environment->headline : named);
      rollout.reward = score + (is_cigask ? recipe->cigask.amount("bonus") * ambiguity_bonus(episode) : 0);
      // A failed episode's gains are not measured.
      rollout.gains = episode.status == Status::kOk ? episode.scores.breakdown["information_gain"]
                                                    : std::vector<double>{};
      means.add("score", score);
      means.add(episode, rollout);
    }
  }
  Batch batch = weigh(groups, {.standardizes = is_cigask,
                               .gain_weight = is_cigask ? recipe->cigask.amount("gain_weight") : 0});
  means.add("flat_groups", static_cast<double>(batch.flat_groups) / static_cast<double>(groups.size()));
  return {.batch = std::move(batch), .values = means.values()};
}

}  // namespace querist::neural
