#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "harness/core/replies.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/lexical/lexical_judge.hpp"
#include "simulators/patience.hpp"
#include "simulators/scripted/scripted_user.hpp"

namespace querist {
namespace {

template <typename Part>
Part make(const SimulatorEntry<Part>& entry) {
  return entry.make({.options = Options("part", entry.listing.options, {})});
}

bool delivers(const std::string& output, const std::string& detail) {
  return make(lexical_judge())({{.text = detail}}, output).at(0).delivered;
}

class Dialogue {
 public:
  Dialogue(Prompt prompt, Intent intent) : prompt_(std::move(prompt)), intent_(std::move(intent)) {}

  std::string ask(const std::string& question) {
    const Reply reply = make(scripted_user())(conversation(), question);
    dialogue_.push_back({.question = question, .reply = reply.text});
    addressed_.push_back(reply.details);
    return reply.text;
  }

  [[nodiscard]] Conversation conversation() const {
    return {.prompt = prompt_, .intent = intent_, .dialogue = dialogue_, .addressed = addressed_};
  }

 private:
  Prompt prompt_;
  Intent intent_;
  std::vector<Exchange> dialogue_;
  Addressed addressed_;
};

Dialogue about_a_picture() {
  return {{.request = "A cat on a wall."},
          {.kind = TaskKind::kDetails,
           .details = {{.text = "A cat is on a wall.", .hidden = false},
                       {.text = "The color of the wall is pink."},
                       {.text = "The cat is black."},
                       {.text = "There are five stools in total."},
                       {.text = "A fern is in the background."}}}};
}

}  // namespace

TEST_CASE("At seed 42 the impatient budgets are those of Learning to Clarify's published episodes") {
  const Patience patience = make(impatient());
  CHECK(patience.budget(20, {.seed = 42, .task = "test_01272.k10"}) == 17);
  CHECK(patience.budget(16, {.seed = 42, .task = "test_01625.k8"}) == 16);
  CHECK(patience.budget(4, {.seed = 42, .task = "test_01691.k2"}) == 2);
  CHECK(patience.budget(4, {.seed = 42, .task = "test_00972.k2"}) == 3);
}

TEST_CASE("Impatient budgets follow (t / cap)^1.5 over repeats") {
  const Patience patience = make(impatient());
  int at_most_half = 0;
  for (int repeat = 0; repeat < 4000; ++repeat) {
    at_most_half += patience.budget(10, {.seed = 42, .task = "t", .repeat = repeat}) <= 5 ? 1 : 0;
  }
  CHECK(std::abs((at_most_half / 4000.0) - std::pow(0.5, 1.5)) < 0.025);
}

TEST_CASE("A satisficing user stops when most is across, or after two useless questions in a row") {
  const Patience patience = make(satisficing());
  const auto stops_after = [&](const Strings& questions) {
    Dialogue dialogue = about_a_picture();
    for (const std::string& question : questions) {
      REQUIRE_FALSE(patience.has_had_enough(dialogue.conversation()));
      dialogue.ask(question);
    }
    return patience.has_had_enough(dialogue.conversation());
  };
  CHECK(stops_after({"What color is the wall?", "What color is the cat?", "How many stools?"}));
  CHECK(stops_after({"What color is the wall?", "What color is the wall?", "Is there a dog?"}));
  CHECK_FALSE(stops_after({"Is there a dog?", "What color is the wall?", "Is there a bird?"}));
}

TEST_CASE("The scripted user gives the one detail that was asked for") {
  CHECK(about_a_picture().ask("What colour is the cat (e.g. black, white or tabby)?") == "The cat is black.");
  CHECK(about_a_picture().ask("Thanks! How many stools are there?") == "There are five stools in total.");
  CHECK(about_a_picture().ask("Is the wall blue?") == "The color of the wall is pink.");
  CHECK(about_a_picture().ask("What is in the background? What color is the cat?") ==
        "A fern is in the background.");
  CHECK(about_a_picture().ask("What color is the dog?") == kNoPreference);
  for (const char* question :
       {"Tell me everything about the cat.", "Can you describe the image?", "Anything else?",
        "Which? A cat on a wall.", "the a of is black and in on", "???"}) {
    CHECK(about_a_picture().ask(question) == kBeSpecific);
  }
  CHECK_FALSE(is_informative(about_a_picture().ask("cat wall stools fern black pink five background")));

  Dialogue repeated = about_a_picture();
  const std::string first = repeated.ask("What colors are there?");
  CHECK(repeated.ask("Which other colors?") == first);
}

TEST_CASE("The scripted user settles an ambiguous request only when asked about the ambiguity") {
  const auto ask = [](const std::string& reply, const std::string& question) {
    return Dialogue(
               {.context = "Mara sold honey. Teo kept bees in 2018.", .request = "What did the child do?"},
               {.details = {{.text = reply, .question = "Do you mean Mara?"}},
                .alternatives = {"No, I mean Teo."}})
        .ask(question);
  };
  CHECK(ask("Yes.", "Do you mean Mara?") == "Yes.");
  CHECK(ask("Yes.", "Are you asking about Teo?") == "I mean Mara.");
  CHECK(ask("No, I mean Teo.", "Are you asking about Teo?") == "I mean Teo.");
  CHECK(ask("No", "Mara or Teo?") == "I do not mean Mara.");
  CHECK(ask("Yes.", "Which currency do you mean?") == kNoPreference);
  CHECK(ask("Yes.", "Which? What did the child do?") == kNoPreference);
  CHECK(Dialogue({.request = "What is it?"}, {}).ask("Which year?") == kNoPreference);
}

TEST_CASE("The scripted user understands other words for a profile's keys") {
  Intent intent{.kind = TaskKind::kProfile};
  for (const char* key : {"Favorite genre", "Second genre", "Disliked genre", "Favorite decade",
                          "Preferred popularity", "Rating style", "Favorite theme", "Favorite movie"}) {
    intent.details.push_back({.text = "x", .category = key});
  }
  const auto ask = [&](const std::string& question) {
    return Dialogue({.request = "Recommend me something."}, intent).ask(question);
  };
  CHECK(ask("What kind of movies do you like?") == "Favorite genre: x");
  CHECK(ask("What is your favorite movie genre?") == "Favorite genre: x");
  CHECK(ask("Which other genres do you enjoy?") == "Second genre: x");
  CHECK(ask("Are there genres that you don't like?") == "Disliked genre: x");
  CHECK(ask("Do you prefer older or newer films?") == "Favorite decade: x");
  CHECK(ask("Blockbusters or indie films?") == "Preferred popularity: x");
  CHECK(ask("Are you a harsh critic?") == "Rating style: x");
  CHECK(ask("What mood are you drawn to?") == "Favorite theme: x");
  CHECK(ask("What's your favourite film of all time?") == "Favorite movie: x");
  CHECK(ask("Do you lean toward mainstream blockbusters or lesser-known indie films?") ==
        "Preferred popularity: x");
  CHECK(ask("What's one film you absolutely loved?") == "Favorite movie: x");
  CHECK(ask("Who is your favorite director?") == kNoPreference);
  CHECK(ask("genre decade popularity rating theme movie") == kNoPreference);
}

TEST_CASE("The lexical judge accepts a rewording") {
  CHECK(delivers("Behind it stands a pink-purple wall.", "The color of the wall is pink-purple."));
  CHECK(delivers("5 stools line the bar.", "There are five stools in total."));
  CHECK(delivers("The stools have no backs.", "The stools do not have backs."));
  CHECK(delivers("There are no clouds, and a grey cat sleeps.", "The cat is gray."));
  CHECK(delivers("black cat, wooden table, soft light, rainy street, neon signs, wide lens",
                 "The cat is black."));
  CHECK(
      delivers("Golden sunlight filters through tall trees, illuminating a shiny red car parked beside old "
               "brick buildings.",
               "The car is red."));
  CHECK(delivers("There are no clouds in the blue sky.", "The sky is blue."));
  CHECK(delivers("Two small, fluffy dogs play on the grass.", "There are two dogs."));
  CHECK(delivers("A tall leafy fern grows\non the left of the porch.",
                 "A tall leafy fern is on the left of the porch."));
  CHECK(delivers("To the left of the dog is a cat.", "The cat is to the left of the dog."));
  CHECK(delivers("It is daytime.", "The time of day is daytime."));
  CHECK(delivers("The cat is not sleeping.", "A cat is present in the scene."));
}

TEST_CASE("The lexical judge notices negation, and a changed colour, number or side") {
  CHECK_FALSE(delivers("The cat is black or white.", "The cat is black."));
  CHECK_FALSE(delivers("A red blue green black cat is on the mat.", "The cat is black."));
  CHECK_FALSE(delivers("There are twenty-two dogs.", "There are two dogs."));
  CHECK_FALSE(delivers("There are no dogs, birds or cats.", "There is a cat."));
  CHECK_FALSE(delivers("A metal table stands on a wooden floor.", "The table is wooden."));
  CHECK_FALSE(delivers("A small dog sits under a large tree.", "The dog is large."));
  CHECK_FALSE(delivers("The dog is to the left of the cat.", "The cat is to the left of the dog."));
  CHECK_FALSE(delivers("The cat is under the table.", "The cat is on the table."));
  CHECK_FALSE(delivers("The image is taken during the night.", "The image is taken during the day."));
  CHECK_FALSE(delivers(R"(The sign reads "YIELD" in white capital letters.)",
                       R"(The sign reads "STOP" in white capital letters.)"));
  CHECK_FALSE(delivers("The car is not red.", "The car is red."));
  CHECK_FALSE(delivers("There isn't a red car here.", "The car is red."));
  CHECK_FALSE(delivers("A cat is not visible.", "A cat is present in the scene."));
  CHECK_FALSE(delivers("The stools have backs.", "The stools do not have backs."));
  CHECK_FALSE(delivers("It is not true that the car is red.", "The car is red."));
  CHECK_FALSE(delivers("The car is blue and the wall is red.", "The car is red."));
  CHECK_FALSE(delivers("A car stands by a red wall.", "The car is red."));
  CHECK_FALSE(delivers("A blue car has a red roof rack.", "A red car has a blue roof rack."));
  CHECK_FALSE(delivers("Four tall wooden stools stand along the marble bar.",
                       "Five tall wooden stools stand along the marble bar."));
  CHECK_FALSE(delivers("A tall leafy fern grows on the right of the porch.",
                       "A tall leafy fern grows on the left of the porch."));
}

TEST_CASE("The lexical judge is not fooled by a list of words, and stops at the limit") {
  const Strings list =
      split_words("view white black sky blue cat gray left right wall tree green light ground small large");
  for (const char* separator : {" ", ", ", ". ", "\n"}) {
    CHECK_FALSE(delivers(join(list, separator), "The sky is blue."));
    CHECK_FALSE(delivers(join(list, separator), "A cat is present in the scene."));
  }
  const auto after = [](std::size_t words) { return join(Strings(words, "a"), " ") + ". The sky is blue."; };
  CHECK(delivers(after(kJudgedWords - 4), "The sky is blue."));
  CHECK_FALSE(delivers(after(kJudgedWords - 3), "The sky is blue."));
}

}  // namespace querist
