// The texts here are model-written. `querist validate` has the outside labels.
#include <array>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include "metrics/stats/agreement.hpp"
#include "tests/support.hpp"

namespace querist {
namespace {

void check_credit(bool is_credited, const std::string& detail, const std::vector<std::string>& outputs) {
  static const World kWorld = test::semantic_world("docci");
  for (const std::string& output : outputs) {
    const Judgment judgment = kWorld.judge({{.text = detail}}, output).at(0);
    CAPTURE(detail, output, judgment.why);
    CHECK(judgment.delivered == is_credited);
    CHECK(judgment.why.starts_with(is_credited ? "credited" : "missed"));
  }
}

}  // namespace

TEST_CASE("The semantic judge credits a paraphrase", "[encoders]") {
  check_credit(true, "A dog is sleeping on the sofa.",
               {"A dog is sleeping on the sofa.", "In a bright room, a puppy naps on the couch.",
                "On the couch lies a hound, fast asleep."});
  check_credit(
      true, "The car is red.",
      {"A crimson automobile stands by the road.", "A street at noon. Parked on it is a red sedan."});
  check_credit(true, "There are two children.", {"A pair of kids play in the sand.", "2 kids are running."});
  check_credit(true, "The sky has no clouds.", {"The sky is cloudless.", "There is not a cloud in the sky."});
  check_credit(true, "The house is large.", {"A huge home sits on the hill."});
}

TEST_CASE("The semantic judge refuses a negation, a wrong value and silence", "[encoders]") {
  check_credit(false, "A dog is sleeping on the sofa.",
               {"No dog is sleeping on the sofa.", "The dog is not sleeping on the sofa.",
                "A cat is sleeping on the sofa.", "A sofa stands in the room.", "", "..."});
  check_credit(
      false, "There are three lamps.",
      {"There are four lamps.", "Two lamps hang there.", "There are some lamps.", "There are 13 lamps."});
  check_credit(false, "The car is red.",
               {"The car is blue.", "The car isn't red.", "The car is anything but red.",
                "It is false that the car is red.", "Avoid a red car.", "Is the car red?",
                "A blue bike instead of a red car.", "A blue car stands by a red wall."});
  check_credit(false, "A small white dog with a red collar is sleeping on the wooden porch.",
               {"A small white dog with a red collar is running on the wooden porch."});
  check_credit(false, "The sky has no clouds.", {"The sky has clouds."});
}

TEST_CASE("The semantic judge refuses a list of every possible value", "[encoders]") {
  check_credit(false, "The car is red.",
               {"The car is red or blue.", "The car is red, blue, green, yellow, black or white.",
                "The car is red. The car is blue. The car is green. The car is black.",
                "A red car, a blue car, a green car, a white car.",
                "The car is crimson, blue, green, yellow, black or white.",
                "wall sky car red blue tree left right small large grass green window door"});
  check_credit(false, "The sky is clear.",
               {"The sky is clear, cloudy, overcast, stormy, dark or hazy.", "The sky is clear or hazy."});
  check_credit(false, "The background is a wood panel wall.",
               {"The background is a wood panel wall, a brick wall, a forest, a beach, a sky or a city."});
  check_credit(false, "The horse is brown.", {"The horse is brown. The horse is black. The horse is white."});
  check_credit(false, "The cat is on the left of the sofa.",
               {"The cat is on the left of the sofa. The cat is on the right of the sofa. The cat is on top "
                "of the sofa."});
  check_credit(false, "There are three lamps.",
               {"There are one, two, three, four or five lamps.",
                "There are two lamps. There are three lamps. There are four lamps. There are five lamps."});
}

TEST_CASE("Kappa and tau equal their references") {
  // These raters agree on 70% of the items, and would on 50% by chance. The tau is SciPy's kendalltau.
  CHECK(cohens_kappa(std::array{20.0, 5.0, 10.0, 15.0}) == Catch::Approx(0.4));
  CHECK(
      kendalls_tau(std::array{12.0, 2.0, 1.0, 12.0, 2.0}, std::array{1.0, 4.0, 7.0, 1.0, 0.0}).value_or(0) ==
      Catch::Approx(-0.47140452079103173));
  CHECK_FALSE(kendalls_tau(std::array{1.0, 1.0}, std::array{1.0, 2.0}));
}

}  // namespace querist
