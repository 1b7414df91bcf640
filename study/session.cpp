#include "study/session.hpp"

#include <algorithm>
#include <chrono>

namespace querist::study {

Time current_time() {
  return std::chrono::duration<Time>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::vector<Exchange> Round::dialogue() const {
  std::vector<Exchange> exchanges;
  for (const Turn& turn : turns) {
    if (turn.reply) {
      exchanges.push_back({.question = turn.question, .reply = *turn.reply});
    }
  }
  return exchanges;
}

std::size_t Session::current_round() const {
  const auto started =
      std::ranges::count_if(rounds, [](const Round& round) { return round.started_at.has_value(); });
  return static_cast<std::size_t>(started) - 1;
}

}  // namespace querist::study
