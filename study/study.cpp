// The part of Study that takes participants' forms, and makes the assistant's moves.
#include "study/study.hpp"

#include <fmt/format.h>

#include "harness/core/hash.hpp"
#include "harness/core/parallel.hpp"
#include "metrics/text/unicode.hpp"
#include "study/replay.hpp"

namespace querist::study {
namespace {

void record_turn(Round& round, const AssistantTurn& turn, Time now) {
  // A failed turn's tokens are not known, so the round's are not either.
  round.tokens.add(turn.move.sampled);
  if (turn.error) {
    round.status = Status::kPolicyError;
    round.error = *turn.error;
    round.finished_at = now;
  } else if (turn.move.kind == Move::Kind::kAsk) {
    round.turns.push_back({.question = turn.move.text, .asked_at = now});
  } else {
    round.answer = turn.move.text;
  }
}

}  // namespace

const Task& Study::task(const Place& place) const { return tasks_.at(place.task); }

const Intent& Study::intent(const Place& place) const {
  return Environment(world_of(place.arm), task(place), place.repeat).intent();
}

std::string Study::target(const std::string& cluster) const {
  return file_.images.empty() ? store().picture(PictureName::of_target(cluster)).value()
                              : read_bytes(pictures_.by_cluster.at(cluster));
}

Time Study::idle_since() const { return current_time() - (60 * file_.limits.idle_minutes); }

bool Study::is_full() const { return store().count_taking_part(idle_since()) >= file_.limits.participants; }

Session Study::new_session(std::string participant, ProlificIds prolific) const {
  const Time now = current_time();
  return {.participant = std::move(participant),
          .prolific = std::move(prolific),
          .phase = file_.screening.empty() ? Phase::kInstructions : Phase::kScreening,
          .consented_at = now,
          .active_at = now};
}

std::optional<Receipt> Study::submit(const std::string& participant, const Submission& form) const {
  std::optional<Receipt> receipt;
  store().update(participant, [&](Session& session) {
    receipt = study::submit(session, form, file_, current_time(), [&] {
      // Nobody drops out of a rehearsal, however long its computer takes.
      const std::vector<HeldPlace> held = store().held_places(stand_in_ ? 0 : idle_since());
      std::vector<Round> rounds;
      for (const Place& place : assign(assignment_, held, store().next_arrival())) {
        rounds.push_back(
            {.place = place, .request = file_.design == Design::kTask ? task(place).prompt.request : ""});
      }
      return rounds;
    });
  });
  return receipt;
}

void Study::work_through(std::size_t count, int threads, const std::function<void(std::size_t)>& work) const {
  concurrent_for(count, threads > 0 ? threads : file_.limits.concurrency, work);
}

std::optional<Round> Study::find(const RoundId& id) const {
  const std::optional<Session> session = store().find(id.participant);
  return session ? std::optional(session->rounds.at(id.position)) : std::nullopt;
}

void Study::change_open_round(const RoundId& id, const std::function<void(Round&)>& change) const {
  store().update(id.participant, [&](Session& session) {
    if (Round& round = session.rounds.at(id.position); !round.finished_at) {
      change(round);
    }
  });
}

std::string Study::picture(const PictureName& name, const std::string& text) {
  if (std::optional<std::string> stored = store().picture(name)) {
    return *std::move(stored);
  }
  const std::string drawn = painter_->use([&](const Painter& painter) { return painter.render(text); });
  const std::string bytes = from_base64(drawn).value_or("");
  if (picture_format(bytes).empty()) {
    throw Outage(fmt::format("the renderer gave {}, which is no PNG, JPEG or WebP in base64", quote(drawn)));
  }
  store().add_picture(name, bytes);
  return store().picture(name).value_or(bytes);
}

void Study::advance(const RoundId& id) {
  std::optional<Round> round = find(id);
  if (round && round->is_waiting() && !round->answer) {
    Replay replay(world_of(round->place.arm), task(round->place), *round);
    const AssistantTurn turn = assistants_.at(round->place.arm).use([&](const Assistant& own) {
      return replay.next_turn(own.player);
    });
    change_open_round(id, [&](Round& open) { record_turn(open, turn, current_time()); });
    round = find(id);
  }
  // The answer is stored before it is drawn, so that a failing renderer cannot change it.
  if (round && round->is_waiting() && round->answer) {
    const bool is_drawn = painter_ && !trim(*round->answer).empty();
    if (is_drawn) {
      picture(PictureName::of_answer(id.participant, id.position), *round->answer);
    }
    change_open_round(id, [&](Round& open) {
      open.has_drawing = is_drawn;
      open.finished_at = current_time();
    });
  }
}

}  // namespace querist::study
