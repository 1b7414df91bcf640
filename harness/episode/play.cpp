#include "harness/episode/play.hpp"

#include "harness/core/errors.hpp"

namespace querist {

void advance(Environment& environment, const std::function<Move()>& move) {
  try {
    environment.step(move());
  } catch (const PolicyError& error) {
    environment.abort(Status::kPolicyError, error.what());
  } catch (const Outage& outage) {
    environment.abort(Status::kMissing, outage.what());
  }
}

Episode play(const World& world, const Player& player, const Task& task, int repeat) {
  Environment environment(world, task, repeat);
  while (!environment.done()) {
    advance(environment, [&] { return player.act(environment); });
  }
  return environment.episode();
}

}  // namespace querist
