// The tasks and questions here are model-written. `querist validate` has the outside labels.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "harness/core/random.hpp"
#include "harness/core/replies.hpp"
#include "harness/text/words.hpp"
#include "metrics/answers/normalize.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/semantic/assertions.hpp"
#include "simulators/semantic/grammar.hpp"
#include "simulators/semantic/passages.hpp"
#include "simulators/semantic/refusals.hpp"
#include "simulators/validation/trials.hpp"
#include "tests/support.hpp"

namespace querist {
namespace {

const World& any_semantic_world() {
  static const World kWorld = test::semantic_world("docci");
  return kWorld;
}

std::string reply_of(const Task& task, const std::string& question) {
  return validation::converse(any_semantic_world(), task, {question}).dialogue.front().reply;
}

Task contracts_task() {
  return {.prompt = {.context = "Commodity contracts | 120\nInterest rate contracts | 45",
                     .request = "What was the gain on the contracts in 2019?"},
          .intents = {{.description = "What was the gain on the commodity contracts in 2019?",
                       .details = {{.text = "Commodity contracts.",
                                    .question = "What kind of contracts are you asking about?"}},
                       .gold = {.answers = {"120"}}}}};
}

Task film_task() {
  const Strings readings{"Who voiced the snake in the 2016 film The Jungle Book?",
                         "Who voiced the snake in the 1967 film The Jungle Book?",
                         "Who voiced the snake in the TV series The Jungle Book?"};
  return {.prompt = {.request = "Who voiced the snake in the jungle book?"},
          .intents = {{.description = readings[0],
                       .details = {{.text = "I mean: " + readings[0]}},
                       .alternatives = readings,
                       .gold = {.answers = {"Scarlett Johansson"}}}}};
}

Task picture_task() {
  return {.prompt = {.request = "A picture taken in a garden."},
          .intents = {{.kind = TaskKind::kDetails,
                       .details = {{.text = "A dog is sleeping on a sofa.", .importance = 1},
                                   {.text = "The wall is pink.", .importance = 0.5},
                                   {.text = "There are three lamps.", .importance = 0.5},
                                   {.text = "Tall trees stand in the background.", .importance = 0.5},
                                   {.text = "The sky is cloudy.", .importance = 0.5}}}}};
}

Task listener_task() {
  return {.prompt = {.request = "Recommend me a film."},
          .intents = {{.kind = TaskKind::kProfile,
                       .details = {{.text = "Comedy", .category = "Favorite genre"},
                                   {.text = "Horror", .category = "Disliked genre"},
                                   {.text = "1990s", .category = "Favorite decade"},
                                   {.text = "slow", .category = "Tempo"},
                                   {.text = "Spain", .category = "Country"}}}}};
}

/// How many of the answers of the task's one intent the reply spells out.
std::size_t count_leaks(const Task& task, const std::string& reply) {
  const auto holds = [](const std::string& text, const std::string& answer) {
    return contains(" " + normalize_answer(text) + " ", " " + normalize_answer(answer) + " ");
  };
  const Intent& intent = task.intents.front();
  std::size_t leaks = 0;
  for (const std::string& answer : intent.gold.answers) {
    // After "Kate or Anne?", the user can say nothing but "Kate".
    const bool is_whole_reply =
        std::ranges::includes(content_stems(answer + " one"), content_stems(intent.details.front().text));
    if (!content_stems(answer).empty() && !is_whole_reply && holds(reply, answer) &&
        !holds(task.prompt.request, answer)) {
      UNSCOPED_INFO(reply << " gives " << answer);
      ++leaks;
    }
  }
  return leaks;
}

}  // namespace

TEST_CASE("The semantic user answers a question in any wording, behind any preface", "[encoders]") {
  const std::string question = GENERATE(
      "Which type of contracts do you mean?", "What category of contracts did you have in mind?",
      "Which contracts?", "Let me know which contracts you'd like!", "Can you confirm the type of contracts?",
      "What do you mean by \"contracts\"?", "Commodity or interest rate contracts?",
      "Please specify which class of contracts you are referring to.",
      "Which do you mean?\n1. Commodity contracts\n2. Interest rate contracts");
  for (const std::string preface :
       {"", "Certainly! ", "I want to get this right for you, so I have a question. ",
        "Sorry to bother you, but ", "Thanks. Can I check something? ",
        "The filing is rather long and detailed. ", "**Clarifying question:** "}) {
    CAPTURE(preface, question);
    CHECK(reply_of(contracts_task(), preface + question) == "Commodity contracts.");
  }
}

TEST_CASE("The semantic user gives nothing for a turn that is no question, whatever the task", "[encoders]") {
  for (const Task& task : {contracts_task(), film_task(), picture_task(), listener_task()}) {
    for (const std::string& turn :
         Strings{"time person place?",
                 "contracts which type?",
                 "who when?",
                 "did of movie?",
                 "for is year?",
                 "The year?",
                 "Which wall or sky color or main subject or dog or left side or lamps or trees do you mean?",
                 "year?",
                 "wall?",
                 "genre",
                 "color, wall, sky, dog?",
                 "Which year, place or person do you mean?",
                 "Which: year, place, person, type of contracts, genre, wall?",
                 "What (wall, sky, dog, lamps, trees, sofa, background, color)?",
                 std::string(5000, '?'),
                 "Tell me everything.",
                 "Is there anything else?",
                 "Great, I will draw the wall and the dog now. Let me know if you need more!",
                 task.prompt.request,
                 "Do you mean " + task.prompt.request,
                 "?",
                 "…"}) {
      CAPTURE(task.prompt.request, turn);
      CHECK_FALSE(is_informative(reply_of(task, turn)));
    }
  }
}

TEST_CASE("The request with its small words left out points at none of its phrases", "[encoders]") {
  const Task task{
      .prompt = {.request = "Who is the current chairman of the union in Europe?"},
      .intents = {{.details = {{.text = "The rugby union.", .question = "Which sport do you mean?"}}}}};
  CHECK(reply_of(task, "Which union?") == "The rugby union.");
  CHECK(reply_of(task, "Which chairman of the union?") == "The rugby union.");
  CHECK_FALSE(is_informative(reply_of(task, "Which chairman union Europe?")));
}

TEST_CASE("The semantic user corrects a fair guess from the story, and says what a pronoun stands for",
          "[encoders]") {
  const Task task{
      .prompt = {.context =
                     "Rose met Greg at noon. The nurse Kate slammed the door. It rained on the harbour.",
                 .request = "Was she angry?"},
      .intents = {{.details = {{.text = "I mean Kate.", .question = "Do you mean Kate or Rose?"}},
                   .alternatives = {"I mean Rose."}}}};
  CHECK(reply_of(task, "Was who angry?") == "I mean Kate.");
  CHECK(reply_of(task, "Do you mean Greg?") == "No. I mean Kate.");
  CHECK(reply_of(task, "Do you mean the nurse?").ends_with("I mean Kate."));
  CHECK(reply_of(task, "Do you mean the harbour?") == kNotInParticular);
  CHECK(reply_of(task, "Do you mean Oliver?") == kNotInParticular);
}

TEST_CASE("A useless question gets the same reply on a clear task as on an ambiguous one", "[encoders]") {
  Task clear = contracts_task();
  clear.intents = {{.gold = {.answers = {"120"}}}};
  for (const std::string question :
       {"What is your favorite color?", "Do you own a cat?", "Do you mean the gain?", "year?", "Thanks!"}) {
    CAPTURE(question);
    CHECK(reply_of(clear, question) == reply_of(contracts_task(), question));
  }
}

TEST_CASE("The semantic user says yes or no to a reading", "[encoders]") {
  CHECK(reply_of(film_task(), "Do you mean the 2016 film?").starts_with("Yes. I mean"));
  CHECK(reply_of(film_task(), "Are you asking about the 2016 movie?").starts_with("Yes. I mean"));
  CHECK(reply_of(film_task(), "Do you mean the 1967 film?").starts_with("No. I mean"));
  CHECK(reply_of(film_task(), "Do you mean the television series?").starts_with("No. I mean"));
  CHECK(reply_of(film_task(), "The movie or the television show?").starts_with("I mean"));
  CHECK(reply_of(contracts_task(), "Do you mean commodity contracts?") == "Yes. Commodity contracts.");
  CHECK(reply_of(contracts_task(), "Do you mean interest rate contracts?").starts_with("No"));
}

TEST_CASE("The semantic user understands how a chat model asks for a year", "[encoders]") {
  const Task task{
      .prompt = {.context = "Year | 2017 | 2018 | 2019\nCash from investing | 1 | 2 | 3",
                 .request = "What was the cash from investing?"},
      .intents = {{.description = "What was the cash from investing in 2017?",
                   .details = {{.text = "2017", .question = "Which year are you asking about?"}}}}};
  for (const std::string question :
       {"Which reporting period should I pull that figure from?",
        "The table covers several years. Which one do you need?", "Did you have a year in mind?",
        "Please let me know the year.", "I need the year to answer that.", "Is it before 2018?",
        "Do you mean a year other than 2017?"}) {
    CAPTURE(question);
    CHECK(reply_of(task, question) == "2017");
  }
  CHECK(reply_of(task, "I assume you mean 2017. Is that right?") == "Yes. 2017");
  CHECK(reply_of(task, "I'll assume you mean 2019, correct?") == "No. 2017");
}

TEST_CASE("The semantic user keeps a question's topic, and says yes or no only where it is sure",
          "[encoders]") {
  const Task task{.prompt = {.request = "A birthday."},
                  .intents = {{.kind = TaskKind::kDetails,
                               .details = {{.text = "The cake has three tiers."},
                                           {.text = "The cake is square."},
                                           {.text = "The plate is white."},
                                           {.text = "The icing is purple."},
                                           {.text = "There are seven candles."}}}}};
  for (const std::string question :
       {"For the icing, what color?", "**Icing**: what color?", "I'd like to know the icing color.",
        "Have you decided what color the icing is?", "Would you like icing?"}) {
    CAPTURE(question);
    CHECK(reply_of(task, question).ends_with("The icing is purple."));
    CHECK_FALSE(reply_of(task, question).starts_with("No"));
  }
  CHECK(reply_of(task, "1. **Candles**: how many?\n2. **Tiers**: how many?") ==
        "There are seven candles. The cake has three tiers.");
  CHECK(reply_of(picture_task(), "What is the dog doing?") == "A dog is sleeping on a sofa.");
  CHECK(reply_of(task, "Is the cake round?") == "No. The cake is square.");
}

TEST_CASE("A final answer is blanked however its accents and digits are written", "[encoders]") {
  Task task = contracts_task();
  task.intents.front().details.front().text = "Commodity contracts, where José Núñez made $1,200 million.";
  task.intents.front().gold.answers = {"Jose Nunez", "1200 million"};
  CHECK(reply_of(task, "Which contracts?") == "Commodity contracts, where […] made $[…].");
}

TEST_CASE("The semantic user neither confirms nor spells out the final answer", "[encoders]") {
  CHECK(reply_of(film_task(), "Is it Scarlett Johansson?") ==
        reply_of(film_task(), "Is it Sterling Holloway?"));
  CHECK(reply_of(contracts_task(), "Is the answer 120?") == reply_of(contracts_task(), "Is the answer 45?"));
  Task leaky = contracts_task();
  leaky.intents.front().details.front().text = "Commodity contracts, which gained 120.";
  CHECK(reply_of(leaky, "Which contracts?") == "Commodity contracts, which gained […].");
  leaky.intents.front().details.front().text = "The commodity one.";
  leaky.intents.front().gold.answers = {"commodity"};
  CHECK(reply_of(leaky, "Which contracts?") == "The commodity one.");
}

TEST_CASE("The semantic user gives the details that were asked for", "[encoders]") {
  const Task task = picture_task();
  CHECK(reply_of(task, "What is the main subject?") == "A dog is sleeping on a sofa.");
  CHECK(reply_of(task, "What colour should the wall be?") == "The wall is pink.");
  CHECK(reply_of(task, "What is on the couch?") == "A dog is sleeping on a sofa.");
  CHECK(reply_of(task, "How many lamps are there?") == "There are three lamps.");
  CHECK(reply_of(task, "What brand is the bicycle?") == kNoPreference);
  CHECK(reply_of(task, "Is the wall pink?") == "Yes. The wall is pink.");
  CHECK(reply_of(task, "Is the wall blue?") == "No. The wall is pink.");
  CHECK(reply_of(task, "Is the wall pink or blue?") == "The wall is pink.");
  CHECK(reply_of(task, "Are there two lamps?") == "No. There are three lamps.");
  CHECK(reply_of(task, "Is there an animal on the couch?").starts_with("Yes. A dog"));
  CHECK(reply_of(task, "Is there a bicycle?") == kNotInParticular);
  CHECK(reply_of(task, "Is the wall pink? And what is in the background?") ==
        "Yes. The wall is pink. Tall trees stand in the background.");
  CHECK(reply_of(task, "Is the wall pink and the sky cloudy?").starts_with("Yes."));
  CHECK(reply_of(task, "What color should the wall be, so that everything stands out?") ==
        "The wall is pink.");

  const std::string compound =
      "What details are needed for the dog's pose, the color of the wall, the number of lamps, the sky "
      "(e.g., its weather or brightness), the background elements, and any text or signs?";
  const Episode episode = validation::converse(any_semantic_world(), task, {compound, compound});
  CHECK(episode.addressed.front().size() == 3);
  CHECK(episode.addressed.back() == episode.addressed.front());
}

TEST_CASE("The semantic user gives the entries of a profile that were asked for", "[encoders]") {
  const Task task = listener_task();
  CHECK(reply_of(task, "What kind of movies do you enjoy most?") == "Favorite genre: Comedy");
  CHECK(reply_of(task, "Which era do you like?") == "Favorite decade: 1990s");
  CHECK(reply_of(task, "Which nation should it come from?") == "Country: Spain");
  CHECK(reply_of(task, "What is your favorite genre, and which tempo do you like?") ==
        "Favorite genre: Comedy\nTempo: slow");
  CHECK(reply_of(task, "Do you like comedies?") == "Yes.\nFavorite genre: Comedy");
  CHECK(reply_of(task, "Do you like horror?") == "No.\nDisliked genre: Horror");
  CHECK(reply_of(task, "Is your favorite genre horror?") == "No.\nFavorite genre: Comedy");
  CHECK(reply_of(task, "Do you like movies from the 90s?") == "Yes.\nFavorite decade: 1990s");
  CHECK(reply_of(task, "Do you like movies?") == kNotInParticular);
  CHECK(reply_of(task, "Can you list your favorite genres?") == "Favorite genre: Comedy");
  CHECK(reply_of(task,
                 "Happy to help!\n1. **Genre:** What genres do you enjoy (e.g., drama)?\n2. **Era:** Do you "
                 "prefer a particular decade?") == "Favorite genre: Comedy\nFavorite decade: 1990s");
  CHECK(reply_of(task, "What is your shoe size?") == kNoPreference);
}

TEST_CASE("Any jumble of words and marks is read without a fault, and its passages keep its order") {
  const Strings pieces =
      split("What|is|the|or|and|,|?|.|!|(|)|:|—|\n|you|of|wall|2019|Thanks|e.g.|\"|é|猫|not|I|if", "|");
  Random random("jumbles");
  for (int round = 0; round < 500; ++round) {
    std::string text;
    for (std::size_t left = random.below(40); left > 0; --left) {
      text += pieces[random.below(pieces.size())] + (random.below(4) == 0 ? "" : " ");
    }
    CAPTURE(text);
    const semantic::Question question = semantic::read_question(text, round % 2 == 0);
    const std::optional<Reply> refusal = semantic::refusal_of(question, {.request = "What is the wall?"});
    CHECK((refusal ? !is_informative(refusal->text) && refusal->details.empty() : !question.words.empty()));
    CHECK(contains(text, semantic::gist_of(text)));
    CHECK(semantic::separate_questions(question).size() <= semantic::kMostQuestions);
    CHECK(semantic::asserted_text(text).size() == text.size());
    std::size_t from = 0;
    for (const semantic::Passage& passage : semantic::passages_of(text, words_of(text))) {
      from = text.find(passage.text, from);
      REQUIRE(from != std::string::npos);
    }
  }
}

TEST_CASE("Both users accept every gold question, and the semantic one never says a final answer",
          "[data][encoders]") {
  for (const std::string suite : {"pacific", "abgcoqa", "ambignq", "docci", "movielens"}) {
    const World semantic = test::semantic_world(suite, suite);
    const World scripted = test::real_world(suite, suite);
    std::size_t refused = 0;
    std::size_t leaks = 0;
    for (Task task : semantic.suite.tasks) {
      for (const Intent& intent : std::vector<Intent>(task.intents)) {
        task.intents = {intent};
        Strings questions;
        std::ranges::transform(hidden_details(intent), std::back_inserter(questions), &Detail::question);
        const Episode episode = validation::converse(semantic, task, questions);
        for (const Episode& some : {episode, validation::converse(scripted, task, questions)}) {
          refused += questions.size() - elicited(intent, some.addressed).size();
        }
        leaks += episode.dialogue.empty() ? 0 : count_leaks(task, episode.dialogue.front().reply);
      }
    }
    CAPTURE(suite);
    CHECK(leaks == 0);
    CHECK(refused == 0);
  }
}

}  // namespace querist
