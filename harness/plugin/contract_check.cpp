#include "harness/plugin/contract_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <ranges>

#include "harness/core/parallel.hpp"
#include "harness/experiment/experiment.hpp"
#include "harness/experiment/stage.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

constexpr int kTasksEach = 4;

/// A turn, and what the policy did with it the first time.
struct Played {
  Environment before;
  Move move;
  const Settings* settings;
};

std::string describe(const Move& move) {
  return fmt::format("{} {}", move.kind == Move::Kind::kAsk ? "asked" : "answered", quote(move.text));
}

std::string describe(const Environment& environment) {
  const View& view = environment.view();
  return fmt::format("on the {} request {}, after {} questions, with may_ask {} and must_ask {}", view.suite,
                     quote(view.prompt.request), view.dialogue.size(), view.may_ask, view.must_ask);
}

/// Text that breaks careless readers: it is long, not ASCII, and has every kind of line break.
Task with_odd_text(Task task) {
  task.prompt.request =
      "Naïve 你好 🙂 \"quoted\" back\\slash\ttab\nline\r\nfeed\u2028separator\u0085 " + task.prompt.request;
  task.prompt.history.push_back({.question = "", .answer = join(Strings(20'000, "word"), " ")});
  return task;
}

class Checker {
 public:
  Checker(const Catalogs& catalogs, const ContractRequest& request, Warn warn)
      : catalogs_(&catalogs), warn_(std::move(warn)) {
    Axes axes{{"policy", {request.spec}},
              {"suite", request.suites},
              {"split", {"sample"}},
              // The check is of the policy alone, so it needs no download.
              {"user", {"scripted"}},
              {"judge", {"lexical"}},
              {"ask", {"open", "fixed", "none"}},
              {"limit", {std::to_string(kTasksEach)}}};
    if (request.suites.empty()) {
      axes["suite"] = {"pacific", "abgcoqa", "ambignq", "docci", "movielens"};
    }
    for (const Cell& cell : expand({}, given_flags(axes, request.options))) {
      cells_.push_back(complete(*catalogs_, cell.settings));
    }
  }

  std::vector<ContractFinding> run() {
    const std::vector<std::pair<ContractFinding, std::string (Checker::*)()>> checks{
        {{.check = "plays every turn by the rules",
          .advice = "Reply to each turn with one line of JSON that has its id, and ask or answer. Ask only "
                    "if may_ask is "
                    "true, and answer only if must_ask is false."},
         &Checker::play},
        {{.check = "makes the same move on the same turn",
          .advice = "Draw all randomness from the turn's seed, and keep nothing between turns, so that the "
                    "order of tasks changes nothing."},
         &Checker::repeat},
        {{.check = "is not changed by a restart, or by the order of tasks",
          .advice = "Keep nothing between turns: one task's history often holds another's answer. Each turn "
                    "carries the "
                    "whole dialogue. In Python, the order of a set of strings changes at each start."},
         &Checker::reverse},
        {{.check = "keeps turns apart when it has several at once",
          .advice = "Give each reply the id of its own turn, and let no turn of a batch affect another."},
         &Checker::crowd},
        {{.check = "ignores fields that it does not know",
          .advice = "Pick the fields that you need by name; later versions add others."},
         &Checker::pad},
        {{.check = "copes with long and unusual text",
          .advice =
              "Read standard input as UTF-8, a line of any length at a time, and split it only at \\n."},
         &Checker::odd_text}};
    std::vector<ContractFinding> findings;
    for (const auto& [finding, check] : checks) {
      findings.push_back(finding);
      findings.back().failure = (this->*check)();
      // Each check leans on those before it, and would only repeat their failure.
      if (!findings.back().failure.empty()) {
        player_.reset();
        findings.back().failure += output_.empty() ? "" : "\nIts last output:\n" + trim(output_);
        break;
      }
    }
    return findings;
  }

 private:
  void remember(std::string_view text) {
    constexpr std::size_t kKept = 1500;
    const std::scoped_lock guard(output_mutex_);
    output_ += text;
    output_.erase(0, output_.size() - std::min(output_.size(), kKept));
  }

  /// A plugin serves every world; any other policy is built for each.
  const Player& player_for(const Settings& settings, const World& world) {
    if (!player_ || (player_->plugin_slots == 0 && built_for_ != &world)) {
      player_.reset();
      player_ = make_player(*catalogs_, settings,
                            {.world = world,
                             .warn = warn_,
                             .log = [this](std::string_view text) { remember(text); },
                             .pads_turns = padded_});
      // A kept reply would hide a model that does not repeat itself.
      world.models->open_session({.mode = models::CallMode::kUnkept});
      built_for_ = &world;
    }
    return *player_;
  }

  /// What went wrong, if anything.
  std::string play_episode(const Settings& settings, const World& world, const Task& task) {
    const Player& player = player_for(settings, world);
    for (Environment environment(world, task, 0); !environment.done();) {
      try {
        played_.push_back({.before = environment, .move = player.act(environment), .settings = &settings});
        environment.step(played_.back().move);
      } catch (const PolicyError& error) {
        return fmt::format("{}: {}", describe(environment), error.what());
      } catch (const Outage& outage) {
        return fmt::format("{}: it reported an outage: {}", describe(environment), outage.what());
      }
    }
    return "";
  }

  std::string play() {
    for (const Settings& settings : cells_) {
      const World& world = worlds_.emplace_back(make_stage(*catalogs_, settings, warn_).world);
      try {
        for (const std::size_t position : choose_tasks(settings, world.suite)) {
          if (std::string failure = play_episode(settings, world, world.suite.tasks[position]);
              !failure.empty()) {
            return failure;
          }
        }
      } catch (const UnsupportedTask& unsupported) {
        warn_(fmt::format("skipped {}: {}", settings.suite, unsupported.what()));
      }
    }
    return played_.empty() ? "it suits none of these suites" : "";
  }

  /// Plays a recorded turn again, and says how it went differently.
  std::string replay(const Played& played) {
    try {
      const Move move = player_for(*played.settings, played.before.world()).act(played.before);
      const bool same = move.kind == played.move.kind && move.text == played.move.text;
      return same ? ""
                  : fmt::format("{}: first it {}, then it {}", describe(played.before), describe(played.move),
                                describe(move));
    } catch (const PolicyError& error) {
      return fmt::format("{}: {}", describe(played.before), error.what());
    } catch (const Outage& outage) {
      return fmt::format("{}: it reported an outage: {}", describe(played.before), outage.what());
    }
  }

  template <typename Turns>
  std::string replay_all(const Turns& turns) {
    for (const Played& played : turns) {
      if (std::string failure = replay(played); !failure.empty()) {
        return failure;
      }
    }
    return "";
  }

  std::string repeat() { return replay_all(std::views::reverse(played_) | std::views::take(kTasksEach)); }

  std::string reverse() {
    player_.reset();
    return replay_all(std::views::reverse(played_));
  }

  std::string crowd() {
    const int slots = player_->plugin_slots;
    Strings failures(slots > 1 ? played_.size() : 0);
    concurrent_for(failures.size(), slots, [&](std::size_t at) { failures[at] = replay(played_[at]); });
    std::erase(failures, "");
    return failures.empty() ? "" : failures.front();
  }

  std::string pad() {
    player_.reset();
    padded_ = true;
    return replay_all(played_ | std::views::take(kTasksEach));
  }

  std::string odd_text() {
    const Played first = played_.front();
    const Task task = with_odd_text(first.before.task());
    return play_episode(*first.settings, first.before.world(), task);
  }

  const Catalogs* catalogs_;
  Warn warn_;
  std::mutex output_mutex_;
  std::string output_;
  std::vector<Settings> cells_;
  std::deque<World> worlds_;
  std::vector<Played> played_;
  std::optional<Player> player_;
  const World* built_for_ = nullptr;
  bool padded_ = false;
};

}  // namespace

std::vector<ContractFinding> check_policy_contract(const Catalogs& catalogs, const ContractRequest& request,
                                                   const Warn& warn) {
  return Checker(catalogs, request, warn).run();
}

}  // namespace querist
