#include "study/replay.hpp"

#include "simulators/free_text.hpp"

namespace querist::study {
namespace {

/// The user gives the recorded replies in turn, and walks away from any further question.
World with_recorded_user(World world, const Round& round) {
  world.user = [dialogue = round.dialogue()](const Conversation& conversation, std::string_view question) {
    if (conversation.dialogue.size() == dialogue.size()) {
      return Reply{.walks_away = true};
    }
    const std::string& reply = dialogue[conversation.dialogue.size()].reply;
    return Reply{.text = reply, .details = details_in(conversation, question, reply)};
  };
  return world;
}

Task with_request(Task task, const Round& round) {
  task.prompt.request = round.request;
  return task;
}

}  // namespace

World dialogue_world(World world, const Settings& arm) {
  world.ask = choose_enum<AskMode>("asking mode", arm.ask, kAskModeNames);
  world.max_questions = arm.max_questions;
  world.suite.tasks = {};
  world.suite.score = [headline = world.suite.headline](const Outcome&) {
    return Scores{.values = {{headline, 0}}};
  };
  world.reference = {};
  world.scorer = {};
  return world;
}

Replay::Replay(World world, Task task, const Round& round)
    : world_(with_recorded_user(std::move(world), round)),
      task_(with_request(std::move(task), round)),
      environment_(world_, task_, round.place.repeat) {
  for (const Exchange& exchange : round.dialogue()) {
    environment_.step(Move::ask(exchange.question));
  }
  if (round.was_stopped && environment_.view().may_ask) {
    environment_.step(Move::ask(round.turns.back().question));
  }
  if (round.answer) {
    environment_.step(Move::answer(*round.answer));
  } else if (round.status != Status::kOk) {
    environment_.abort(round.status, round.error);
  }
}

AssistantTurn Replay::next_turn(const Player& player) {
  try {
    const Move move = player.act(environment_);
    environment_.step(move);
    return {.move = move};
  } catch (const PolicyError& error) {
    return {.error = error.what()};
  }
}

}  // namespace querist::study
