// The scripted user against questions that people wrote. `querist_tests [validation]` prints the rates.
#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <set>

#include "harness/core/numbers.hpp"
#include "harness/io/csv.hpp"
#include "harness/io/json.hpp"
#include "harness/run/parallel.hpp"
#include "metrics/text/unicode.hpp"
#include "tests/support.hpp"

namespace querist {
namespace {

/// A task's id, and a question to put to it.
using Questions = std::vector<std::pair<std::string, std::string>>;

double acceptance(const std::string& label, const World& world, const Questions& questions) {
  std::map<std::string, const Task*> tasks;
  for (const Task& task : world.suite.tasks) {
    tasks[task.id] = &task;
  }
  std::vector<int> accepted(questions.size());
  parallel_for(questions.size(), 0, [&](std::size_t at) {
    Environment environment(world, *tasks.at(questions[at].first), 0);
    environment.step(Move::ask(questions[at].second));
    accepted[at] = elicited(environment.intent(), environment.episode().addressed).empty() ? 0 : 1;
  });
  REQUIRE_FALSE(questions.empty());
  const auto count = std::ranges::count(accepted, 1);
  fmt::print("{}, {}: {} of {} ({:.1f}%)\n", world.suite.name, label, count, questions.size(),
             100 * ratio(count, questions.size()));
  return ratio(count, questions.size());
}

/// Each task gets ten questions that were written for tasks of other clusters.
Questions misdirected(const Questions& questions) {
  const auto cluster = [](const std::string& id) { return id.substr(0, id.find('|')); };
  Random random("misdirected");
  Questions result;
  for (const auto& [task, own] : questions) {
    for (const std::size_t wanted = result.size() + 10; result.size() < wanted;) {
      const auto& [other, question] = questions[random.below(questions.size())];
      if (cluster(other) != cluster(task)) {
        result.emplace_back(task, question);
      }
    }
  }
  return result;
}

void check_second_annotation(const std::string& data) {
  const World world = test::real_world("abgcoqa", data);
  Questions questions;
  for (const Json& item : Json::parse(read_document(test::real_data(data)))["data"].items()) {
    if (item["ambiguity"].text() == "ambiguous") {
      questions.emplace_back(item["id"].id(), item["clarification_turn_2"]["question"].text());
    }
  }
  CHECK(acceptance("second annotation", world, questions) >= 0.58);
  CHECK(acceptance("other tasks' questions", world, misdirected(questions)) <= 0.08);
}

}  // namespace

TEST_CASE("The scripted user accepts ClarifyingQA's questions, but not on other tasks",
          "[data][validation]") {
  const World world = test::real_world("ambignq", "ambignq/train_light.json");
  std::set<Questions::value_type> distinct;
  constexpr std::array<std::string_view, 2> kColumns{"id", "clarifyingQuestion"};
  for_each_csv_row(read_document(test::real_data("ambignq/clarifyingqa.csv")), kColumns,
                   [&](const Row& row) { distinct.emplace(row.fields[0], row.fields[1]); });
  const Questions questions(distinct.begin(), distinct.end());
  CHECK(acceptance("ClarifyingQA", world, questions) >= 0.85);
  CHECK(acceptance("other tasks' questions", world, misdirected(questions)) <= 0.08);
}

TEST_CASE("The scripted user accepts Abg-CoQA's second annotation, but not on other tasks",
          "[data][validation]") {
  check_second_annotation("abgcoqa/coqa_abg_val.json");
}

// Hidden from the default run, since CI's data has no test split: `querist_tests [held-out]`.
TEST_CASE("The same holds on Abg-CoQA's test split", "[.held-out]") {
  check_second_annotation("abgcoqa/coqa_abg_test.json");
}

TEST_CASE("The scripted user accepts every gold question, and no request repeated back",
          "[data][validation]") {
  for (const std::string suite : {"pacific", "abgcoqa", "ambignq", "docci", "movielens"}) {
    const World world = test::real_world(suite, suite);
    Questions gold;
    Questions echoes;
    for (const Task& task : world.suite.tasks) {
      for (const Detail& detail : Environment(world, task, 0).intent().details) {
        if (detail.hidden) {
          gold.emplace_back(task.id, detail.question);
        }
      }
      for (const std::string opening : {"", "Which? ", "Which "}) {
        echoes.emplace_back(task.id, opening + task.prompt.request);
      }
    }
    CHECK(acceptance("gold questions", world, gold) == 1);
    CHECK(acceptance("the request repeated back", world, echoes) == 0);
  }
}

TEST_CASE("Two stock questions unlock most of PACIFIC, as the docs warn", "[data][validation]") {
  const World world = test::real_world("pacific", "pacific");
  const Player stock{.act = [](const Environment& environment) {
    const View& view = environment.view();
    if (!view.may_ask) {
      return Move::answer("");
    }
    const Strings words = split_words(view.prompt.request);
    const auto article = std::find(words.rbegin() + 1, words.rend(), "the");
    const std::string noun = article == words.rend() ? words.back() : *(article - 1);
    return Move::ask(view.dialogue.empty() ? "Which year are you asking about?"
                                           : "What kind of " + noun + " are you asking about?");
  }};
  const double unlocked = test::value_of(test::play_all(world, stock), "elicited");
  fmt::print("pacific, two stock questions: {:.1f}%\n", 100 * unlocked);
  CHECK(unlocked > 0.5);
}

}  // namespace querist
