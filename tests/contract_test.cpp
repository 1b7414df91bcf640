// What must hold for every registered suite, user, patience, judge and policy, present and future.
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <climits>
#include <cmath>
#include <iostream>
#include <querist/plugin.hpp>
#include <set>

#include "harness/core/metric.hpp"
#include "harness/episode/play.hpp"
#include "harness/io/json.hpp"
#include "harness/store/episode_lines.hpp"
#include "metrics/text/unicode.hpp"
#include "tests/support.hpp"

namespace querist {
namespace {

/// Enough for both clear and ambiguous tasks, and quick under the sanitizers.
constexpr int kTasks = 6;

using test::ignore_warning;

/// tests/end_to_end/test_models.py holds these to the contract, against a server.
bool needs_server(const Listing& listing) { return listing.argument == "MODEL"; }

template <typename Field, typename Entry>
std::vector<Settings> crossed(const std::vector<Settings>& cells, Field Settings::* field,
                              const Catalog<Entry>& catalog) {
  std::vector<Settings> result;
  for (const Settings& cell : cells) {
    for (const Entry& entry : catalog.entries()) {
      // A user or a judge that takes an argument is a model or a program, and has end-to-end tests.
      if (entry.listing.argument.empty()) {
        result.emplace_back(cell).*field = entry.listing.name;
      }
    }
  }
  return result;
}

/// The semantic user and judge are slow under the sanitizers, so they have a test of their own.
bool needs_encoders(const Settings& settings) {
  return settings.user == "semantic" || settings.judge == "semantic";
}

std::vector<Settings> every_world(const Catalogs& catalogs) {
  std::vector<Settings> cells;
  cells.reserve(kAskModeNames.size());
  for (const std::string_view ask : kAskModeNames) {
    cells.push_back({.policy = "oracle", .ask = std::string(ask), .split = "sample", .limit = kTasks});
  }
  cells = crossed(cells, &Settings::suite, catalogs.suites);
  cells = crossed(cells, &Settings::user, catalogs.users);
  cells = crossed(cells, &Settings::judge, catalogs.judges);
  return crossed(cells, &Settings::patience, catalogs.patiences);
}

void check_episode(const World& world, const Task& task, const Episode& episode) {
  REQUIRE(episode.status == Status::kOk);
  for (const auto& [metric, value] : episode.scores.values) {
    CAPTURE(metric, value);
    CHECK((is_declared_metric(metric) && value >= traits_of(metric).least &&
           value <= traits_of(metric).most + 1e-9));
  }
  for (const auto& [metric, statistics] : episode.scores.statistics) {
    CHECK(find_pooled_metric(metric) != nullptr);
  }
  const int most = std::min(task.cap.value_or(2 * task.k), world.ask == AskMode::kOpen ? INT_MAX : task.k);
  const int cap = world.ask == AskMode::kNone ? 0 : most;
  CHECK(episode.budget.value_or(cap) <= cap);
  CHECK(std::ssize(episode.dialogue) <= episode.budget.value_or(cap));
  if (world.ask == AskMode::kFixed) {
    CHECK_FALSE(episode.dialogue.empty());
    CHECK(std::ssize(episode.dialogue) == episode.budget.value_or(std::ssize(episode.dialogue)));
  }
  const double headline = episode.scores.values.at(world.suite.headline);
  CHECK((headline >= 0 && headline <= 1));
  CHECK(score_episode(world, task, episode) == episode.scores);
  CHECK(parse_episode(episode_line(episode), "line", 1) == episode);
}

/// The same task with another mind behind it, marked in every hidden field.
Task with_marked_intent(Task task) {
  task.ambiguous = !task.ambiguous.value_or(false);
  task.k += 3;
  task.reference_questions = {"MARK"};
  for (Intent& intent : task.intents) {
    intent.description = "MARK";
    intent.alternatives = {"MARK"};
    intent.gold = {.answers = {"MARK"}, .scale = "MARK"};
    intent.details = {{.text = "MARK", .category = "MARK", .question = "MARK"}};
  }
  return task;
}

void check_view_hides_intent(const World& world, const Player& player, const Task& task) {
  const Task swapped = with_marked_intent(task);
  const Environment original(world, task, 0);
  const Environment changed(world, swapped, 0);
  CHECK(original.view() == changed.view());
  CHECK(original.view().may_ask == (world.ask != AskMode::kNone));
  CHECK(original.view().must_ask == (world.ask == AskMode::kFixed));
  if (!player.privileged) {
    CHECK(player.act(original).text == player.act(changed).text);
  }
}

/// Plays the tasks forwards, and then backwards to show that no episode leans on another.
void check_player(const World& world, const Player& player, const std::vector<std::size_t>& tasks) {
  std::vector<Episode> episodes;
  for (const std::size_t position : tasks) {
    const Task& task = world.suite.tasks[position];
    check_episode(world, task, episodes.emplace_back(play(world, player, task, 0)));
    check_view_hides_intent(world, player, task);
  }
  for (std::size_t at = tasks.size(); at-- > 0;) {
    CHECK(play(world, player, world.suite.tasks[tasks[at]], 0) == episodes[at]);
  }
}

/// The registered policy, with an example of any argument that it takes.
std::string spec_for(const PlayerEntry& entry, const World& world, test::Scratch& scratch) {
  std::string stored;
  for (const Task& task : world.suite.tasks) {
    stored += fmt::format("{{\"task\": {}, \"prediction\": \"2023\"}}\n", json_text(task.id));
  }
  const std::string& name = entry.listing.name;
  if (name == "predictions") {
    return name + ":" + scratch.write("stored.jsonl", stored);
  }
  const std::map<std::string, std::string> arguments{
      {"exec", shell_quoted(EXAMPLE_PROGRAM)}, {"native", EXAMPLE_LIBRARY}, {"function", "mine"}};
  return entry.listing.argument.empty() ? name : name + ":" + arguments.at(name);
}

/// Sits at the terminal for the human user, types the same reply for ever, and reads nothing.
class Typist : std::streambuf {
 public:
  Typist() : keyboard_(std::cin.rdbuf(this)), screen_(std::cerr.rdbuf(this)) {}
  Typist(const Typist&) = delete;
  Typist(Typist&&) = delete;
  Typist& operator=(const Typist&) = delete;
  Typist& operator=(Typist&&) = delete;
  ~Typist() override {
    std::cin.rdbuf(keyboard_);
    std::cerr.rdbuf(screen_);
  }

 protected:
  int_type underflow() override {
    setg(line_.data(), line_.data(), line_.data() + line_.size());
    return line_.front();
  }
  int_type overflow(int_type letter) override { return letter; }

 private:
  std::string line_ = "the first, in 2023\n";
  std::streambuf* keyboard_;
  std::streambuf* screen_;
};

}  // namespace

namespace {

plugin::Move ask_once(const plugin::Turn& turn) {
  return turn.must_ask || (turn.may_ask && turn.dialogue.empty()) ? plugin::ask("Which one?")
                                                                  : plugin::answer(turn.request);
}

void check_contract(const std::function<bool(const Settings&)>& is_chosen) {
  const Catalogs catalogs = built_in_catalogs([](const std::string& name) -> plugins::Handler {
    return [name](const std::string& message) {
      return plugin::respond({.act = ask_once, .name = name}, message);
    };
  });
  Typist typist;  // NOLINT(misc-const-correctness): the streams change it
  test::Scratch scratch;
  std::set<std::string> played;
  for (Settings settings : every_world(catalogs)) {
    if (!is_chosen(settings)) {
      continue;
    }
    settings = complete(catalogs, settings);
    const World world = make_stage(catalogs, settings, ignore_warning).world;
    const std::vector<std::size_t> tasks = choose_tasks(settings, world.suite);
    for (const PlayerEntry& entry : catalogs.players.entries()) {
      if (needs_server(entry.listing)) {
        played.insert(entry.listing.name);
        continue;
      }
      settings.policy = spec_for(entry, world, scratch);
      drop_options(settings.options, "policy");
      if (entry.listing.name == "fixed_question") {
        settings.options["policy.question"] = "Which year do you mean?";
      }
      CAPTURE(settings.suite, settings.ask, settings.user, settings.patience, settings.judge,
              settings.policy);
      try {
        check_player(world, make_player(catalogs, settings, {.world = world, .warn = ignore_warning}), tasks);
        played.insert(entry.listing.name);
      } catch (const UnsupportedTask&) {
        CHECK((world.suite.headline != "recovery" || world.ask == AskMode::kFixed));
      }
    }
  }
  CHECK(played.size() == catalogs.players.entries().size());
}

}  // namespace

TEST_CASE("Every registered suite, user, patience, judge and policy keeps the contract") {
  check_contract(std::not_fn(needs_encoders));
}

TEST_CASE("The semantic user and judge keep that contract too", "[encoders]") {
  check_contract([](const Settings& settings) {
    return settings.user == "semantic" && settings.judge == "semantic" && settings.patience == "satisficing";
  });
}

TEST_CASE("Every suite's sample is solved by its oracle, and gives nothing to an open-ended question") {
  const Catalogs catalogs = built_in_catalogs();
  for (const SuiteEntry& entry : catalogs.suites.entries()) {
    const Settings settings{.suite = entry.listing.name, .policy = "oracle", .split = "sample"};
    CAPTURE(settings.suite);
    const World world = test::stage_of(settings).world;
    CHECK(world.suite.tasks.size() >= (settings.suite == "custom" ? 5 : 25));
    CHECK(test::value_of(test::play_all(settings), world.suite.headline) >= 0.98);
    for (const Episode& episode : test::play_all(world, test::stubborn("Tell me everything."))) {
      CHECK(episode.addressed == Addressed(episode.dialogue.size()));
    }
  }
}

}  // namespace querist
