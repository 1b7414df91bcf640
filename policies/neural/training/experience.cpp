#include "policies/neural/training/experience.hpp"

#include <fmt/format.h>

#include <numeric>

#include "harness/core/numbers.hpp"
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

/// The strata take turns, and each goes through its tasks in an order that is shuffled for each epoch.
std::vector<Draw> draws_for(const Gatherer& gatherer, const std::string& stage, std::size_t step) {
  const Recipe& recipe = *gatherer.recipe;
  const std::vector<std::vector<std::size_t>>& strata = gatherer.environment->strata;
  const std::size_t count = (stage == "train" ? recipe.train : recipe.warm_start).count("tasks_per_step");
  std::map<std::pair<std::size_t, std::size_t>, std::vector<std::size_t>> orders;
  std::vector<Draw> draws;
  for (std::size_t number = (step - 1) * count; number < step * count; ++number) {
    const std::size_t stratum = number % strata.size();
    const std::size_t place = number / strata.size();
    const std::size_t epoch = place / strata[stratum].size();
    const auto [found, is_new] = orders.try_emplace({stratum, epoch}, strata[stratum]);
    std::vector<std::size_t>& order = found->second;
    if (is_new) {
      Random(fmt::format("{}:{}:{}", recipe.train.text("seed"), stage, epoch)).shuffle(order);
    }
    draws.push_back({.task = order[place % order.size()], .repeat = static_cast<int>(epoch + 1)});
  }
  return draws;
}

/// Deals a group's rewards out again among its rollouts, so that they say nothing about what was done.
void shuffle_rewards(Group& group, Random& random) {
  std::vector<double> rewards;
  for (const Rollout& rollout : group) {
    if (rollout.reward) {
      rewards.push_back(*rollout.reward);
    }
  }
  random.shuffle(rewards);
  for (auto dealt = rewards.begin(); Rollout& rollout : group) {
    if (rollout.reward) {
      rollout.reward = *dealt++;
    }
  }
}

AdvantageOptions weighing_of(const Recipe& recipe) {
  if (recipe.method() != "cigask") {
    return {};
  }
  return {.standardizes = true,
          .gain_weight = recipe.cigask.amount("gain_weight"),
          .min_reward_std = recipe.cigask.amount("min_reward_std"),
          .min_gain_std = recipe.cigask.amount("min_gain_std")};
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

/// Gives a played episode its reward and gains, and counts it in the means.
Rollout rewarded(const Gatherer& gatherer, const Played& played, Means& means) {
  const Recipe& recipe = *gatherer.recipe;
  const Episode& episode = played.episode;
  Rollout rollout{.calls = played.calls};
  for (const bool is_truncated : played.truncations) {
    means.add("truncated_replies", is_truncated ? 1 : 0);
  }
  means.add("preemptions", static_cast<double>(played.preemptions));
  means.add("missing", episode.status == Status::kMissing ? 1 : 0);
  if (episode.status == Status::kMissing) {
    return rollout;
  }
  const double score = gatherer.reward_in(episode);
  rollout.reward =
      score + (recipe.method() == "cigask" ? recipe.cigask.amount("bonus") * ambiguity_bonus(episode) : 0);
  // A failed episode's gains are not measured.
  if (const auto gains = episode.scores.breakdown.find("information_gain");
      gains != episode.scores.breakdown.end() && episode.status == Status::kOk) {
    rollout.gains = gains->second;
  }
  means.add("score", score);
  means.add(episode, rollout);
  return rollout;
}

}  // namespace

double Gatherer::reward_in(const Episode& episode) const {
  const std::string& named = recipe->reinforce.text("reward");
  return score_of(episode, named.empty() ? environment->headline : named);
}

Experience Gatherer::demonstrations(const std::string& stage, std::size_t step) const {
  const std::vector<Draw> draws = draws_for(*this, stage, step);
  return {.batch = {.sequences = actor->imitate(draws.size(), [&](std::size_t at) {
            return environment->demonstrate(draws[at].task, draws[at].repeat);
          })}};
}

Experience Gatherer::rollouts(std::size_t step) const {
  const Options& options = recipe->reinforce;
  const std::vector<Draw> draws = draws_for(*this, "train", step);
  const std::size_t size = options.count("group");
  const std::string key = fmt::format("{} {}", recipe->train.text("seed"), step);
  std::vector<Played> played =
      actor->play(draws.size() * size,
                  {.temperature = options.amount("temperature"),
                   .key = key,
                   .resamples = options.count("resamples"),
                   .group = size},
                  [&](std::size_t at, const Policy& policy) {
                    return environment->play(draws[at / size].task, draws[at / size].repeat, policy);
                  });
  if (std::ranges::all_of(played, [](const Played& one) { return one.episode.status == Status::kMissing; })) {
    throw Interrupted("every episode of a step is missing: " + played.front().episode.error);
  }
  if (with_reference) {
    with_reference([&](const Reference& reference) {
      for (std::size_t at = 0; at < played.size(); ++at) {
        if (Episode& episode = played[at].episode; episode.status != Status::kMissing) {
          episode.scores.breakdown["information_gain"] =
              environment->gains(draws[at / size].task, episode, reference);
        }
      }
    });
  }

  std::vector<Group> groups(draws.size());
  Means means;
  for (std::size_t at = 0; at < played.size(); ++at) {
    groups[at / size].push_back(rewarded(*this, played[at], means));
  }
  if (options.text("shuffle_rewards") == "true") {
    Random random("rewards " + key);
    std::ranges::for_each(groups, [&](Group& group) { shuffle_rewards(group, random); });
  }
  Experience experience{.batch = weigh(groups, weighing_of(*recipe))};
  means.add("flat_groups", ratio(experience.batch.flat_groups, groups.size()));
  experience.values = means.values();
  for (std::size_t at = 0; at < played.size(); ++at) {
    Episode& episode = experience.episodes.emplace_back(std::move(played[at].episode));
    if (const std::optional<double> reward = groups[at / size][at % size].reward) {
      const std::vector<double>& advantages = episode.scores.breakdown["advantages"] =
          experience.batch.advantages[at];
      episode.scores.values["training_reward"] = *reward;
      episode.scores.values["advantage"] = advantages.empty() ? 0 : advantages.front();
    }
  }
  return experience;
}

}  // namespace querist::neural
