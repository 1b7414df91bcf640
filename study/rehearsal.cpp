#include "study/rehearsal.hpp"

#include <fmt/format.h>

#include "metrics/text/unicode.hpp"

namespace querist::study {
namespace {

/// The simulated user of one round, which remembers what it has told.
class SimulatedRound {
 public:
  SimulatedRound(const Study& study, const std::string& participant, const Place& place)
      : stand_in_(study.stand_in()), task_(&study.task(place)), intent_(&study.intent(place)) {
    const World& world = study.world_of(place.arm);
    seed_ = Environment(world, *task_, place.repeat).view().seed;
    // People differ in patience, so it is drawn for the participant, and not for the task alone as in a run.
    const int cap = std::max(1, question_cap(world.ask, world.max_questions, *task_));
    budget_ = stand_in_->patience.budget(cap, {.seed = world.seed, .task = participant + ":" + place.task});
  }

  /// Answers the last of the turns. After a resumption it first goes through the earlier ones again.
  Submission respond(const std::vector<Turn>& turns) {
    const Conversation conversation{.prompt = task_->prompt,
                                    .intent = *intent_,
                                    .dialogue = dialogue_,
                                    .addressed = addressed_,
                                    .seed = seed_};
    while (dialogue_.size() < turns.size()) {
      if (budget_ && std::ssize(dialogue_) >= *budget_) {
        return {.action = Submission::Action::kStop};
      }
      if (!dialogue_.empty() && stand_in_->patience.has_had_enough(conversation)) {
        return {.action = Submission::Action::kStop};
      }
      const std::string& question = turns[dialogue_.size()].question;
      const Reply reply = stand_in_->user(conversation, question);
      if (reply.walks_away) {
        return {.action = Submission::Action::kStop};
      }
      dialogue_.push_back({.question = question, .reply = reply.text});
      addressed_.push_back(reply.details);
    }
    return {.text = dialogue_.back().reply};
  }

 private:
  std::shared_ptr<const StandIn> stand_in_;
  const Task* task_;
  const Intent* intent_;
  std::uint32_t seed_ = 0;
  std::optional<int> budget_;
  std::vector<Exchange> dialogue_;
  Addressed addressed_;
};

std::string simulated_name(std::size_t position) { return fmt::format("simulated-{:04}", position + 1); }

void send(const Study& study, const Session& session, Submission form) {
  form.step = session.accepted.size();
  if (study.submit(session.participant, form) != Receipt::kAccepted) {
    throw InputError(
        fmt::format("the simulated user wrote {}, and a participant must write 1 to {} characters",
                    quote(form.text), kLongestText));
  }
}

Session session_of(const Study& study, const std::string& participant) {
  return study.store().find(participant).value();
}

/// Takes a participant from their consent to the start of their first round.
void enrol(const Study& study, const std::string& participant) {
  if (!study.store().find(participant)) {
    study.store().together([&] { study.store().add(study.new_session(participant, {})); });
  }
  if (const Session session = session_of(study, participant); session.phase == Phase::kScreening) {
    Submission form;
    for (const ScreeningQuestion& question : study.file().screening) {
      form.choices.push_back(question.accepted.front());
    }
    send(study, session, form);
  }
  if (const Session session = session_of(study, participant); session.phase == Phase::kInstructions) {
    send(study, session, {});
  }
}

void play_round(Study& study, Session session) {
  const RoundId id{.participant = session.participant, .position = session.current_round()};
  const Place place = session.rounds[id.position].place;
  SimulatedRound user(study, id.participant, place);
  for (; screen_of(session) != Screen::kResult; session = session_of(study, id.participant)) {
    if (screen_of(session) == Screen::kRequest) {
      send(study, session,
           {.text = study.file().design == Design::kImage ? study.task(place).prompt.request : ""});
    } else if (screen_of(session) == Screen::kQuestion) {
      send(study, session, user.respond(session.rounds[id.position].turns));
    } else {
      study.advance(id);
    }
  }
  send(study, session, {});
}

}  // namespace

void rehearse(Study& study, std::size_t participants, int threads, const Observer& observer) {
  if (study.store().find(simulated_name(participants))) {
    throw InputError(fmt::format("{} already holds over {} simulated participants; choose another --out",
                                 study.folder().study().folder.string(), participants));
  }
  // An assignment depends on those before it, so all are made in order before anybody plays.
  for (std::size_t at = 0; at < participants; ++at) {
    enrol(study, simulated_name(at));
  }
  const Observer::Tick tick = observer.progress("rehearsing", participants);
  study.work_through(participants, threads, [&](std::size_t at) {
    for (Session session = session_of(study, simulated_name(at)); session.phase == Phase::kRounds;
         session = session_of(study, simulated_name(at))) {
      play_round(study, session);
    }
    tick();
  });
}

}  // namespace querist::study
