#include "tests/support.hpp"

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>

#include "harness/core/parallel.hpp"
#include "harness/episode/play.hpp"
#include "harness/io/files.hpp"
#include "harness/store/summary.hpp"

namespace querist::test {

std::string real_data(const std::string& relative) {
  const std::optional<std::string> folder = environment_variable("QUERIST_DATA");
  if (!folder) {
    SKIP("needs $QUERIST_DATA");
  }
  if (!std::filesystem::exists(folder.value_or("") + "/" + relative)) {
    FAIL("$QUERIST_DATA lacks " << relative);
  }
  return folder.value_or("") + "/" + relative;
}

Stage stage_of(Settings settings) {
  const Catalogs catalogs = built_in_catalogs();
  settings.user = settings.user == "semantic" ? "scripted" : settings.user;
  settings.judge = settings.judge == "semantic" ? "lexical" : settings.judge;
  return make_stage(catalogs, complete(catalogs, settings), ignore_warning);
}

World semantic_world(const std::string& suite, const std::string& relative) {
  // The catalogs hold the models, which are slow to load.
  static const Catalogs kCatalogs = built_in_catalogs();
  const Settings settings{.suite = suite,
                          .policy = "oracle",
                          .data = relative.empty() ? "" : real_data(relative),
                          .split = relative.empty() ? "sample" : ""};
  return make_stage(kCatalogs, complete(kCatalogs, settings), ignore_warning).world;
}

World real_world(const std::string& suite, const std::string& relative) {
  return stage_of({.suite = suite, .data = real_data(relative)}).world;
}

std::vector<Episode> play_all(const World& world, const Player& player) {
  std::vector<Episode> episodes(world.suite.tasks.size());
  parallel_for(episodes.size(), 0,
               [&](std::size_t at) { episodes[at] = play(world, player, world.suite.tasks[at], 0); });
  return episodes;
}

std::vector<Episode> play_all(const Settings& settings) {
  const Stage stage = stage_of(settings);
  return play_all(stage.world,
                  make_player(built_in_catalogs(), settings, {.world = stage.world, .warn = ignore_warning}));
}

Player stubborn(const std::string& question, const std::string& answer) {
  return {.act = [question, answer](const Environment& environment) {
    return environment.view().may_ask ? Move::ask(question) : Move::answer(answer);
  }};
}

double value_of(const std::vector<Episode>& episodes, const std::string& metric) {
  return summarize(episodes).metrics.at(metric).value;
}

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "querist-test-XXXXXX";
  REQUIRE(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Scratch::write(const std::string& name, const std::string& text) {
  write_atomically(path_ / name, text);
  return path_ / name;
}

}  // namespace querist::test
