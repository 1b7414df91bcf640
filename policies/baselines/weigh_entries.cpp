// Value of information on a profile, under a naive Bayes model of the training profiles.
#include <algorithm>
#include <map>
#include <memory>
#include <numeric>

#include "harness/core/numbers.hpp"
#include "harness/text/profile.hpp"
#include "policies/baselines/voi.hpp"

namespace querist::baseline {
namespace {

/// How many profiles' worth of the prior each conditional starts from.
constexpr double kSmoothing = 20;

/// A probability for each value of one entry.
using Belief = std::vector<double>;

class Prior {
 public:
  explicit Prior(const std::vector<Example>& examples) {
    for (const Example& example : examples) {
      for (const ProfileEntry& entry : profiles_.emplace_back(parse_template(example.answer))) {
        holders_[entry.key][entry.value].push_back(profiles_.size() - 1);
      }
    }
    for (const auto& [key, values] : holders_) {
      Entry& entry = entries_[key];
      entry.value_of.assign(profiles_.size(), values.size());
      for (const auto& [value, holders] : values) {
        for (const std::size_t holder : holders) {
          entry.value_of[holder] = entry.values.size();
        }
        entry.values.push_back(value);
        entry.shares.push_back(ratio(holders.size(), profiles_.size()));
      }
    }
  }

  [[nodiscard]] const std::vector<std::string>& values(const std::string& key) const {
    return entry(key).values;
  }

  [[nodiscard]] Belief belief(const std::string& key, const Profile& known) const {
    Belief belief = entry(key).shares;
    for (const ProfileEntry& evidence : known) {
      belief = updated(std::move(belief), key, evidence);
    }
    return belief;
  }

  /// Returns the training profiles that have this value, or null if fewer than two do: a value that one
  /// profile alone has says nothing of the others.
  [[nodiscard]] const std::vector<std::size_t>* witnesses(const ProfileEntry& evidence) const {
    const auto values = holders_.find(evidence.key);
    if (values == holders_.end()) {
      return nullptr;
    }
    const auto holders = values->second.find(evidence.value);
    return holders == values->second.end() || holders->second.size() < 2 ? nullptr : &holders->second;
  }

  [[nodiscard]] Belief updated(Belief belief, const std::string& key, const ProfileEntry& evidence) const {
    const std::vector<std::size_t>* holders = witnesses(evidence);
    if (holders == nullptr || belief.empty()) {
      return belief;
    }
    const Entry& target = entry(key);
    std::vector<double> together(belief.size() + 1);
    for (const std::size_t holder : *holders) {
      ++together[target.value_of[holder]];
    }
    for (std::size_t value = 0; value < belief.size(); ++value) {
      // Two values that occur together only once may do so by chance, so the first occurrence is not counted.
      belief[value] *= kSmoothing + (std::max(together[value] - 1, 0.0) / target.shares[value]);
    }
    const double total = std::accumulate(belief.begin(), belief.end(), 0.0);
    std::ranges::transform(belief, belief.begin(), [total](double mass) { return mass / total; });
    return belief;
  }

 private:
  struct Entry {
    std::vector<std::string> values;
    Belief shares;
    /// For each profile, the position of its value; one past the last where it has none.
    std::vector<std::size_t> value_of;
  };

  [[nodiscard]] const Entry& entry(const std::string& key) const {
    return entries_.contains(key) ? entries_.at(key) : unknown_;
  }

  std::vector<Profile> profiles_;
  std::map<std::string, std::map<std::string, std::vector<std::size_t>>> holders_;
  std::map<std::string, Entry> entries_;
  Entry unknown_;
};

double best_probability(const Belief& belief) { return belief.empty() ? 0 : std::ranges::max(belief); }

/// The expected number of entries that asking for `asked` puts right: that entry itself, and others through
/// better guesses.
double expected_gain(const Prior& prior, const std::map<std::string, Belief>& beliefs,
                     const std::string& asked) {
  const Belief& replies = beliefs.at(asked);
  double gain = 1 - best_probability(replies);
  for (std::size_t value = 0; value < replies.size(); ++value) {
    const ProfileEntry reply{.key = asked, .value = prior.values(asked)[value]};
    if (prior.witnesses(reply) == nullptr) {
      continue;
    }
    for (const auto& [key, belief] : beliefs) {
      gain += key == asked ? 0
                           : replies[value] * (best_probability(prior.updated(belief, key, reply)) -
                                               best_probability(belief));
    }
  }
  return gain;
}

Plan plan_for(const Prior& prior, const View& view, double cost) {
  const Profile given = parse_template(view.prompt.context);
  const auto hidden = std::ranges::count(given, "", &ProfileEntry::value);
  Profile profile = fill_profile(given, informative_replies(view));
  std::map<std::string, Belief> beliefs;
  for (const ProfileEntry& entry : profile) {
    if (entry.value.empty()) {
      beliefs[entry.key] = prior.belief(entry.key, profile);
    }
  }
  Plan plan;
  double best_gain = -1;
  for (ProfileEntry& entry : profile) {
    if (!entry.value.empty()) {
      continue;
    }
    const Belief& belief = beliefs.at(entry.key);
    if (!belief.empty()) {
      entry.value = prior.values(
          entry.key)[static_cast<std::size_t>(std::ranges::max_element(belief) - belief.begin())];
    }
    const std::string question = question_about_entry(entry.key);
    if (view.may_ask &&
        std::ranges::find(view.dialogue, question, &Exchange::question) == view.dialogue.end()) {
      if (const double gain = ratio(expected_gain(prior, beliefs, entry.key), hidden); gain > best_gain) {
        best_gain = gain;
        plan.questions = {question};
      }
    }
  }
  plan.wants_to_ask = best_gain >= cost;
  plan.answer = render_profile(profile);
  return plan;
}

}  // namespace

Strategy weigh_entries(const std::vector<Example>& examples, double cost) {
  return [prior = std::make_shared<const Prior>(examples), cost](const View& view) {
    return plan_for(*prior, view, cost);
  };
}

}  // namespace querist::baseline
