#include "simulators/human_user.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sstream>

#include "harness/core/replies.hpp"
#include "harness/episode/play.hpp"
#include "tests/support.hpp"

namespace querist {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("A person sees the intent, replies freely or by number, and may stop") {
  std::istringstream keyboard("/99\n/3\npurple, I think\n\nno idea\n/stop\n/quit\n");
  std::ostringstream screen;
  World world =
      test::stage_of(
          {.suite = "custom", .ask = "fixed", .max_questions = 9, .data = "docs/examples/cakes.jsonl"})
          .world;
  world.user = human_user(keyboard, screen).make({});
  const Player player = test::stubborn("What about the \x1B[2J icing?", "The icing is purple.");

  const Episode episode = play(world, player, world.suite.tasks.front(), 0);
  CHECK(episode.status == Status::kOk);
  REQUIRE(episode.dialogue.size() == 4);
  CHECK(episode.dialogue[0].reply == "There are seven candles.");
  CHECK(episode.dialogue[1].reply == "purple, I think");
  CHECK(episode.dialogue[2].reply == kNoPreference);
  CHECK(episode.addressed == Addressed{{2}, {1}, {}, {}});
  CHECK_THAT(screen.str(), ContainsSubstring("/4 The sponge has no nuts.") && !ContainsSubstring("\x1B"));

  CHECK_THROWS_AS(play(world, player, world.suite.tasks.back(), 0), Interrupted);
}

}  // namespace querist
