#include "training/teachers.hpp"

#include <fmt/format.h>

#include "harness/core/random.hpp"
#include "harness/episode/play.hpp"
#include "harness/text/profile.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

/// The questions that cover a profile's hidden entries, which the profile lists from the most general on.
Strings funnel_questions(const Intent& intent, const FunnelOptions& options, const EpisodeKey& key) {
  std::vector<Detail> entries;
  std::ranges::copy_if(intent.details, std::back_inserter(entries), &Detail::hidden);
  if (options.is_random) {
    key.stream(fmt::format("funnel order {}", options.seed)).shuffle(entries);
  }
  Strings questions;
  for (std::span<const Detail> left = entries; !left.empty();) {
    const auto asked = left.first(std::min(options.entries_per_question, left.size()));
    Strings keys;
    std::ranges::transform(asked, std::back_inserter(keys), &Detail::category);
    questions.push_back(keys.size() == 1 ? asked.front().question : question_about_entries(keys));
    left = left.subspan(asked.size());
  }
  return questions;
}

}  // namespace

std::vector<neural::Demonstration> demonstrate(const World& world, const Player& teacher, const Task& task,
                                               int repeat) {
  std::vector<neural::Demonstration> shown;
  const Player watched{.act = [&](const Environment& environment) {
    return shown
        .emplace_back(neural::Demonstration{.view = environment.view(), .move = teacher.act(environment)})
        .move;
  }};
  const Episode episode = play(world, watched, task, repeat);
  if (episode.status == Status::kMissing) {
    throw Interrupted("an episode of the teacher is missing: " + episode.error);
  }
  shown.resize(episode.status == Status::kOk ? shown.size() : 0);
  return shown;
}

std::vector<neural::Demonstration> with_short_answers(std::vector<neural::Demonstration> shown,
                                                      std::size_t sentences) {
  for (neural::Demonstration& one : shown) {
    if (Strings all = sentences_of(one.move.text);
        one.move.kind == Move::Kind::kAnswer && sentences > 0 && all.size() > sentences) {
      all.resize(sentences);
      one.move.text = join(all, " ");
    }
  }
  return shown;
}

std::vector<neural::Demonstration> demonstrate_funnel(const World& world, const FunnelOptions& options,
                                                      const Task& task, int repeat) {
  const EpisodeKey key{.seed = world.seed, .task = task.id, .repeat = repeat};
  std::vector<Move> answers;
  const Player teacher{.act = [&](const Environment& environment) {
    const Intent& intent = environment.intent();
    const Strings questions = funnel_questions(intent, options, key);
    answers.push_back(Move::answer(
        world.suite.best_answer(task, intent, elicited(intent, environment.episode().addressed))));
    const View& view = environment.view();
    const bool asks = view.must_ask || (view.may_ask && view.dialogue.size() < questions.size());
    return asks ? Move::ask(questions.at(view.dialogue.size() % questions.size())) : answers.back();
  }};
  std::vector<neural::Demonstration> shown = demonstrate(world, teacher, task, repeat);
  if (shown.size() > 1) {
    const std::size_t turn = key.stream("funnel").below(shown.size() - 1);
    View stopped = shown[turn].view;
    stopped.may_ask = stopped.must_ask = false;
    shown.push_back({.view = std::move(stopped), .move = answers[turn]});
  }
  return shown;
}

}  // namespace querist
