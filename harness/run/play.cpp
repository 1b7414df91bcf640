#include "harness/run/play.hpp"

#include "harness/core/errors.hpp"

namespace querist {

Episode play(const World& world, const Player& player, const Task& task, int repeat) {
  Environment environment(world, task, repeat);
  try {
    while (!environment.done()) {
      environment.step(player.act(environment));
    }
  } catch (const PolicyError& error) {
    environment.abort(Status::kPolicyError, error.what());
  } catch (const Outage& outage) {
    environment.abort(Status::kMissing, outage.what());
  }
  return environment.episode();
}

}  // namespace querist
