#include "policies/neural/training/sharing.hpp"

#include <nlohmann/json.hpp>

#include "harness/io/json_output.hpp"
#include "harness/store/episode_lines.hpp"

namespace querist::neural {
namespace {

JsonOutput message_of(const Sequence& sequence) { return {sequence.tokens, sequence.first, sequence.drawn}; }

JsonOutput message_of(const Played& played) {
  JsonOutput calls = JsonOutput::array();
  for (const Call& call : played.calls) {
    calls.push_back({message_of(call.sequence), call.turn});
  }
  return {episode_line(played.episode), calls, played.truncations, played.preemptions};
}

Sequence sequence_in(const JsonOutput& message) {
  return {.tokens = message.at(0), .first = message.at(1), .drawn = message.at(2)};
}

Played played_in(const JsonOutput& message) {
  Played played{.episode = parse_episode(message.at(0).get<std::string>(), "another process's rollout", 1),
                .truncations = message.at(2),
                .preemptions = message.at(3)};
  for (const JsonOutput& call : message.at(1)) {
    played.calls.push_back({.sequence = sequence_in(call.at(0)), .turn = call.at(1)});
  }
  return played;
}

// A process reads its own items back too, so that all of them work on the very same values.
template <typename Item>
std::vector<Item> exchange(const Team& team, std::vector<Item> own, Item (*read)(const JsonOutput&)) {
  if (team.size == 1) {
    return own;
  }
  JsonOutput messages = JsonOutput::array();
  for (const Item& item : own) {
    messages.push_back(message_of(item));
  }
  std::string bytes;
  JsonOutput::to_cbor(messages, bytes);
  std::vector<Item> all;
  for (const std::string& received : team.gather(bytes)) {
    std::ranges::transform(JsonOutput::from_cbor(received), std::back_inserter(all), read);
  }
  return all;
}

}  // namespace

Share share_of(const Team& team, std::size_t items, std::size_t group) {
  const auto start_of = [&](std::size_t rank) { return items / group * rank / team.size * group; };
  return {.first = start_of(team.rank), .count = start_of(team.rank + 1) - start_of(team.rank)};
}

std::vector<Played> join_shares(const Team& team, std::vector<Played> own) {
  return exchange(team, std::move(own), played_in);
}

std::vector<Sequence> join_shares(const Team& team, std::vector<Sequence> own) {
  return exchange(team, std::move(own), sequence_in);
}

}  // namespace querist::neural
