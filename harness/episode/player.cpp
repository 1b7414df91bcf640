#include "harness/episode/player.hpp"

#include <fmt/format.h>

#include "harness/core/hash.hpp"

namespace querist {
namespace {

std::string fingerprint(const std::vector<Example>& examples) {
  Digest digest;
  for (const Example& example : examples) {
    digest.add(example.request).add(example.answer).add(example.hidden).add_count(example.readings.size());
    if (!example.questions.empty()) {
      digest.add(example.questions);
    }
    for (const PastTurn& reading : example.readings) {
      digest.add(reading.question).add(reading.answer);
    }
  }
  return digest.hex();
}

Player seat(const PolicyEntry& entry, const PlayerRequest& request) {
  const Suite& suite = request.world.suite;
  std::string identity = entry.revision;
  const auto training = [&] {
    std::vector<Example> examples = suite.training ? suite.training() : std::vector<Example>{};
    if (suite.training && examples.empty()) {
      request.warn(
          fmt::format("{} found no {} training examples beside the data, so it has nothing to learn from",
                      entry.listing.name, suite.name));
    }
    identity += examples.empty()
                    ? ""
                    : fmt::format(" trained on {} examples, {}", examples.size(), fingerprint(examples));
    return examples;
  };
  Setup setup = request.setup;
  setup.identify = [&](const std::string& more) { identity += " " + more; };
  Policy policy = entry.make({.kind = suite.kind,
                              .training = training,
                              .setup = setup,
                              .has_hidden_keys = suite.has_hidden_keys(),
                              .protocol = suite.protocol});
  return {.act = [policy = std::move(policy)](
                     const Environment& environment) { return policy(environment.view()); },
          .identity = identity};
}

}  // namespace

PlayerEntry as_player(PolicyEntry policy) {
  Listing listing = policy.listing;
  return {.listing = std::move(listing),
          .make = [entry = std::move(policy)](const PlayerRequest& request) { return seat(entry, request); }};
}

}  // namespace querist
