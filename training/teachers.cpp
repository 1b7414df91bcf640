#include "training/teachers.hpp"

#include "harness/core/random.hpp"
#include "harness/episode/play.hpp"

namespace querist {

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

std::vector<neural::Demonstration> demonstrate_funnel(const World& world, const Task& task, int repeat) {
  std::vector<Move> answers;
  const Player teacher{.act = [&](const Environment& environment) {
    const Intent& intent = environment.intent();
    std::vector<std::string> questions;
    for (const Detail& entry : intent.details) {
      if (entry.hidden) {
        questions.push_back(entry.question);
      }
    }
    answers.push_back(Move::answer(
        world.suite.best_answer(task, intent, elicited(intent, environment.episode().addressed))));
    const View& view = environment.view();
    const bool asks = view.must_ask || (view.may_ask && view.dialogue.size() < questions.size());
    return asks ? Move::ask(questions.at(view.dialogue.size() % questions.size())) : answers.back();
  }};
  std::vector<neural::Demonstration> shown = demonstrate(world, teacher, task, repeat);
  if (shown.size() > 1) {
    const std::size_t turn =
        EpisodeKey{.seed = world.seed, .task = task.id, .repeat = repeat}.stream("funnel").below(
            shown.size() - 1);
    View stopped = shown[turn].view;
    stopped.may_ask = stopped.must_ask = false;
    shown.push_back({.view = std::move(stopped), .move = answers[turn]});
  }
  return shown;
}

}  // namespace querist
