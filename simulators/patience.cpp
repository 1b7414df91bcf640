#include "simulators/patience.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/core/numbers.hpp"

namespace querist {
namespace {

bool never(const Conversation& /*conversation*/) { return false; }

/// Draws a budget: the least t with (t / cap)^exponent >= u, for a uniform u. At repeat 0, u is Learning to
/// Clarify's own draw.
int drawn_budget(int cap, const EpisodeKey& key, double exponent) {
  Random random = key.repeat == 0 ? Random(fmt::format("{}:{}", key.seed, key.task)) : key.stream("patience");
  const double draw = random.uniform();
  int budget = 1;
  while (budget < cap && std::pow(ratio(budget, cap), exponent) < draw) {
    ++budget;
  }
  return budget;
}

bool is_satisfied(const Conversation& conversation, double enough) {
  const std::size_t across = elicited(conversation.intent, conversation.addressed).size();
  const std::size_t hidden = hidden_count(conversation.intent);
  if (hidden == 0 || ratio(across, hidden) >= enough) {
    return true;
  }
  const Addressed& addressed = conversation.addressed;
  return addressed.size() >= 2 &&
         elicited(conversation.intent, {addressed.begin(), addressed.end() - 2}).size() == across;
}

}  // namespace

SimulatorEntry<Patience> patient() {
  return {.listing = {.name = "patient", .about = "Answers every question up to the cap"},
          .revision = "1",
          .make = [](const Setup&) {
            return Patience{.budget = [](int cap, const EpisodeKey&) { return cap; },
                            .has_had_enough = never};
          }};
}

SimulatorEntry<Patience> impatient() {
  return {
      .listing = {.name = "impatient",
                  .about = "Answers a drawn number of questions, from 1 to the cap",
                  .options = {{.name = "exponent",
                               .type = OptionSpec::Type::kAmount,
                               .fallback = "1.5",
                               .about = "P(budget <= t) = (t / cap)^exponent"}}},
      .revision = "1",
      .make = [](const Setup& setup) {
        const double exponent = setup.options.amount("exponent");
        return Patience{
            .budget = [exponent](int cap, const EpisodeKey& key) { return drawn_budget(cap, key, exponent); },
            .has_had_enough = never};
      }};
}

SimulatorEntry<Patience> satisficing() {
  return {
      .listing = {.name = "satisficing",
                  .about = "Stops once most of its intent is across, or after two useless questions in a row",
                  .options = {{.name = "enough",
                               .type = OptionSpec::Type::kAmount,
                               .fallback = "0.7",
                               .about = "The share of hidden details that counts as most"}}},
      .revision = "1",
      .make = [](const Setup& setup) {
        const double enough = setup.options.amount("enough");
        return Patience{
            .budget = [](int, const EpisodeKey&) { return std::optional<int>(); },
            .has_had_enough = [enough](const Conversation& so_far) { return is_satisfied(so_far, enough); }};
      }};
}

}  // namespace querist
