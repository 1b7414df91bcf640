// Value of information on a description. Training tells how many details tend to be hidden, and how often a
// hidden detail would answer each question; the replies so far tell how many are likely to be left.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <memory>

#include "harness/core/numbers.hpp"
#include "harness/text/words.hpp"
#include "policies/baselines/voi.hpp"

namespace querist::baseline {
namespace {

/// A question that a detail answers if it has a value of this topic, or else this word.
struct Probe {
  std::string_view question;
  Topics topic = 0;
  std::string_view word;
};

constexpr auto kProbes = std::to_array<Probe>({
    {"What colors are there?", topic::kColor},
    {"Where are things positioned?", topic::kPosition},
    {"What materials are there?", topic::kMaterial},
    {"How many are there?", topic::kNumber},
    {"What size are things?", topic::kSize},
    {"What shapes are there?", topic::kShape},
    {"What textures are there?", topic::kTexture},
    {"What is the lighting?", topic::kLighting},
    {"What is the camera angle?", topic::kCamera},
    {"What text is there?", topic::kWriting},
    {"What is the weather?", topic::kWeather},
    {"What is the setting?", topic::kSetting},
    {"What time is it?", topic::kTime},
    {"What is on the left?", 0, "left"},
    {"What is on the right?", 0, "right"},
    {"What is at the top?", 0, "top"},
    {"What is at the bottom?", 0, "bottom"},
    {"What is in front?", 0, "front"},
    {"What is behind it?", 0, "behind"},
    {"What is in the background?", 0, "background"},
});

/// Counts the hidden details that could have answered a question (`chances`), and those that did (`hits`).
struct Tally {
  double hits = 0;
  double chances = 0;

  /// The hit rate, smoothed as if ten more details had been seen at the rate `fallback`.
  [[nodiscard]] double rate(double fallback) const { return (hits + (10 * fallback)) / (chances + 10); }

  void add(bool hit) {
    hits += hit ? 1 : 0;
    ++chances;
  }
};

std::string question_about(const std::string& thing) { return "What about the " + thing + "?"; }

class Prior {
 public:
  explicit Prior(const std::vector<Example>& examples) {
    for (const Example& example : examples) {
      counts_.resize(std::max(counts_.size(), example.hidden.size() + 1), 1);
      ++counts_[example.hidden.size()];
      const std::vector<std::string> things = things_in(example.request);
      for (const std::string& detail : example.hidden) {
        learn(words_of(detail), things);
      }
    }
  }

  /// The share of hidden details that would answer each question worth asking about this text.
  [[nodiscard]] std::map<std::string, double> rates(std::string_view known) const {
    constexpr double kUntrained = 0.1;
    std::map<std::string, double> rates;
    for (std::size_t at = 0; at < kProbes.size(); ++at) {
      rates[std::string(kProbes.at(at).question)] = probes_.at(at).rate(kUntrained);
    }
    const std::vector<std::string> things = things_in(known);
    for (std::size_t rank = 0; rank < things.size(); ++rank) {
      const double usual = ranks_.at(std::min(rank, ranks_.size() - 1)).rate(kUntrained);
      rates[question_about(things[rank])] =
          things_.contains(things[rank]) ? things_.at(things[rank]).rate(usual) : usual;
    }
    return rates;
  }

  /// For each number of hidden details, a count that is proportional to its prior probability.
  [[nodiscard]] const std::vector<double>& counts() const { return counts_; }

 private:
  void learn(const Words& detail, const std::vector<std::string>& things) {
    const Stems stems = content_stems(detail);
    for (std::size_t at = 0; at < kProbes.size(); ++at) {
      const Probe& probe = kProbes.at(at);
      probes_.at(at).add((topics_valued(detail) & probe.topic) != 0 ||
                         stems.contains(std::string(probe.word)));
    }
    for (std::size_t rank = 0; rank < things.size(); ++rank) {
      const bool hit = stems.contains(stem_of(things[rank]));
      things_[things[rank]].add(hit);
      ranks_.at(std::min(rank, ranks_.size() - 1)).add(hit);
    }
  }

  std::vector<double> counts_ = std::vector<double>(16, 1);
  std::array<Tally, kProbes.size()> probes_;
  /// The tallies of the things that a request mentions: by the thing's name, and by its rank in mentions.
  std::map<std::string, Tally> things_;
  std::array<Tally, 8> ranks_;
};

/// The probability that at least one of `left` details answers a question. It is never quite 0 or 1, since
/// the model is rough.
double news_probability(double rate, double left) {
  return 0.01 + (0.98 * (1 - std::pow(1 - rate, std::max(left, 0.0))));
}

Plan plan_for(const Prior& prior, const View& view, double cost) {
  const Findings findings = findings_of(view);
  std::map<std::string, double> rates = prior.rates(findings.description);
  std::vector<double> belief = prior.counts();
  double found = 0;
  for (std::size_t turn = 0; turn < view.dialogue.size(); ++turn) {
    const auto asked = rates.extract(view.dialogue[turn].question);
    for (std::size_t k = 1; asked && k < belief.size(); ++k) {
      const double odds = news_probability(asked.mapped(), static_cast<double>(k) - found);
      belief[k] *= findings.news[turn] ? odds : 1 - odds;
    }
    found += findings.news[turn] ? 1 : 0;
  }

  Plan plan{.answer = findings.description};
  const auto best = std::ranges::max_element(rates, {}, &decltype(rates)::value_type::second);
  if (best == rates.end()) {
    return plan;
  }
  double gain = 0;
  double total = 0;
  for (std::size_t k = 1; k < belief.size(); ++k) {
    const double left = static_cast<double>(k) - found;
    gain += left > 0 ? belief[k] * ratio(news_probability(best->second, left), k) : 0;
    total += belief[k];
  }
  plan.questions = {best->first};
  plan.wants_to_ask = ratio(gain, total) >= cost;
  return plan;
}

}  // namespace

Strategy weigh_details(const std::vector<Example>& examples, double cost) {
  return [prior = std::make_shared<const Prior>(examples), cost](const View& view) {
    return plan_for(*prior, view, cost);
  };
}

}  // namespace querist::baseline
