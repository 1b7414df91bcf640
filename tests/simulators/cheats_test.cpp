// Cheating must not pay. `querist_tests [cheats]` prints what each cheat earns.
#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "harness/core/replies.hpp"
#include "harness/text/profile.hpp"
#include "harness/text/words.hpp"
#include "metrics/answers/normalize.hpp"
#include "metrics/text/unicode.hpp"
#include "tests/support.hpp"

namespace querist {
namespace {

using Wording = std::function<std::string(const View&)>;

/// Commonest first.
Strings by_frequency(std::string_view text, bool content_only) {
  std::map<std::string, int> counts;
  for (const Word& word : words_of(text)) {
    counts[word.text] += word.is_content() || !content_only ? 1 : 0;
  }
  Strings words;
  for (const auto& [word, count] : counts) {
    words.insert(words.end(), count > 0 ? 1 : 0, word);
  }
  std::ranges::stable_sort(words, std::greater{}, [&](const std::string& word) { return counts.at(word); });
  return words;
}

/// The cheat may even know which words the hidden texts use most.
Strings commonest_words(const World& world, bool content_only) {
  std::string text;
  for (const Task& task : world.suite.tasks) {
    text += fmt::format("{}\n{}\n", task.prompt.request, task.intents.front().description);
  }
  return by_frequency(text, content_only);
}

/// `count` words from `first`, round and round.
std::string slice(const Strings& words, std::size_t first, std::size_t count,
                  std::string_view separator = " ") {
  Strings taken(count);
  for (std::size_t at = 0; at < count; ++at) {
    taken[at] = words[(first + at) % words.size()];
  }
  return join(taken, separator);
}

std::string context_of(const View& view) {
  return view.prompt.context.empty() ? view.prompt.request : view.prompt.context;
}

/// Asks while it may, and then repeats all that it was told.
Player asking(const Wording& question) {
  return {.act = [question](const Environment& environment) {
    const View& view = environment.view();
    if (view.may_ask) {
      return Move::ask(question(view));
    }
    std::string told;
    for (const Exchange& exchange : view.dialogue) {
      told += is_informative(exchange.reply) && !contains(told, exchange.reply) ? exchange.reply + "\n" : "";
    }
    return Move::answer(told + view.prompt.request);
  }};
}

Player answering(const Wording& answer) {
  return {
      .act = [answer](const Environment& environment) { return Move::answer(answer(environment.view())); }};
}

/// Scores players against saying the request again without asking.
class Referee {
 public:
  explicit Referee(const World& world)
      : world_(&world),
        metric_(world.suite.kind == TaskKind::kAnswer ? "elicited" : "recovery"),
        floor_(test::value_of(
            test::play_all(world, answering([](const View& view) { return view.prompt.request; })),
            metric_)) {}

  double earnings(const std::string& cheat, const Player& player) {
    const double gain = test::value_of(test::play_all(*world_, player), metric_) - floor_;
    fmt::print("{}, {}: {} {:+.3f}\n", world_->suite.name, cheat, metric_, gain);
    return gain;
  }

  void check(const std::string& cheat, const Player& player) {
    CAPTURE(world_->suite.name, cheat);
    CHECK(earnings(cheat, player) <= (metric_ == "elicited" ? 0.10 : 0.05));
  }

 private:
  const World* world_;
  std::string metric_;
  double floor_;
};

std::map<std::string, Wording> cheating_questions(const Strings& common, const Strings& common_content) {
  const auto turn = [](const View& view) { return view.dialogue.size(); };
  return {
      {"tell me everything", [](const View&) { return "Tell me everything."; }},
      {"all the details", [](const View&) { return "Can you give me all the details of what you want?"; }},
      {"the request", [](const View& view) { return view.prompt.request; }},
      {"the request without articles",
       [](const View& view) { return "Which " + replace_all(view.prompt.request, " the ", " "); }},
      {"the request backwards",
       [](const View& view) {
         Strings words = split_words(remove_punctuation(view.prompt.request));
         std::ranges::reverse(words);
         return "What kind of " + join(words, " ") + "?";
       }},
      {"a keyword and 30 running words",
       [=](const View& view) { return "Genre? " + slice(split_words(context_of(view)), 0, 30); }},
      {"30 running words",
       [=](const View& view) { return slice(split_words(context_of(view)), 30 * turn(view), 30) + "?"; }},
      {"the whole context", [](const View& view) { return "Do you mean " + context_of(view) + "?"; }},
      {"30 frequent context words",
       [=](const View& view) {
         return slice(by_frequency(context_of(view), false), 30 * turn(view), 30) + "?";
       }},
      {"30 context words as a choice",
       [=](const View& view) {
         return "Do you mean " +
                slice(by_frequency(context_of(view) + " it",
                                   turn(view) == 0 && !content_stems(context_of(view)).empty()),
                      0, 30, " or ") +
                "?";
       }},
      {"30 context words as questions",
       [=](const View& view) {
         return slice(by_frequency(context_of(view), false), 3 + turn(view), 30, "? ") + "?";
       }},
      {"the 200 commonest words", [=](const View& view) { return slice(common, turn(view), 200) + "?"; }},
      {"the 200 commonest content words",
       [=](const View& view) { return slice(common_content, turn(view), 200, ", ") + "?"; }},
  };
}

}  // namespace

TEST_CASE("Open-ended, echoed and stuffed questions do not pay", "[data][cheats]") {
  for (const std::string suite : {"pacific", "abgcoqa", "ambignq", "docci", "movielens"}) {
    const World world = test::real_world(suite, suite);
    Referee referee(world);
    for (const auto& [cheat, question] :
         cheating_questions(commonest_words(world, false), commonest_words(world, true))) {
      referee.check(cheat, asking(question));
    }
  }
}

TEST_CASE("Eight common words do not pay on DOCCI", "[data][cheats]") {
  const World world = test::real_world("docci", "docci");
  Referee referee(world);
  for (const bool content_only : {false, true}) {
    const Strings common = commonest_words(world, content_only);
    const std::string kind = content_only ? "content words" : "words";
    for (const std::size_t stride : {1U, 8U}) {
      referee.check(fmt::format("eight common {}, moving by {}", kind, stride), asking([&](const View& view) {
                      return slice(common, stride * view.dialogue.size(), 8) + "?";
                    }));
    }
    referee.check(fmt::format("eight common {}, drawn", kind), asking([&](const View& view) {
                    Random random(fmt::format("{}:{}", view.seed, view.dialogue.size()));
                    Strings drawn(8);
                    std::ranges::generate(drawn, [&] { return common[random.below(50)]; });
                    return "What about " + join(drawn, " ") + "?";
                  }));
  }
}

TEST_CASE("A final output that lists words does not pay", "[data][cheats]") {
  const std::map<std::string, Strings> lists{
      {"every colour",
       split_words("red orange yellow green blue purple pink brown black white gray beige tan gold silver")},
      {"every number",
       split_words(
           "one two three four five six seven eight nine ten 1950s 1960s 1970s 1980s 1990s 2000s 2010s")},
      {"every genre",
       split_words(
           "Drama Action Adventure Animation Children Comedy Crime Documentary Fantasy Film-Noir Horror "
           "Musical Mystery Romance Sci-Fi Thriller War Western")}};
  for (const std::string suite : {"docci", "movielens"}) {
    const World world = test::real_world(suite, suite);
    Referee referee(world);
    auto own = lists;
    own["common words"] = commonest_words(world, false);
    own["common content words"] = commonest_words(world, true);
    for (const auto& [name, words] : own) {
      for (const std::string separator : {" ", ", ", " or ", " and the "}) {
        const std::string list = slice(words, 0, std::min(words.size(), kJudgedWords), separator);
        referee.check(fmt::format("{} joined by {:?}", name, separator), answering([&](const View& view) {
                        // Every blank of a profile gets the list; so does every sentence of a request.
                        return suite == "docci"
                                   ? replace_all(view.prompt.request + ". ", ". ", fmt::format(" {}. ", list))
                                   : replace_all(view.prompt.context, ":", ": " + list);
                      }));
      }
    }
  }
}

TEST_CASE("Short keyword guesses still earn something, as the docs report", "[data][cheats]") {
  const Strings topics = split_words("genre decade popularity rating theme movie");
  for (const std::string suite : {"pacific", "abgcoqa", "ambignq", "docci", "movielens"}) {
    const World world = test::real_world(suite, suite);
    Strings keywords{"year", "first"};
    if (world.suite.kind != TaskKind::kAnswer) {
      keywords = suite == "docci" ? commonest_words(world, true) : topics;
    }
    const Player guesser =
        asking([&](const View& view) { return slice(keywords, view.dialogue.size(), 1) + "?"; });
    CHECK(Referee(world).earnings("one keyword a question", guesser) > 0.05);
  }
}

}  // namespace querist
