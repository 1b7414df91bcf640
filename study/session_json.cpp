#include "study/session_json.hpp"

#include <nlohmann/json.hpp>

#include "harness/core/errors.hpp"
#include "harness/io/json_output.hpp"

namespace querist::study {
namespace {

std::optional<double> number_under(const Json& object, const std::string& key) {
  return object[key].is_null() ? std::nullopt : std::optional(object[key].number());
}

std::optional<std::string> text_under(const Json& object, const std::string& key) {
  return object[key].is_null() ? std::nullopt : std::optional(object[key].text());
}

}  // namespace

std::string session_json(const Session& session) {
  return compact({{"participant", session.participant},
                  {"prolific_pid", session.prolific.participant},
                  {"prolific_study", session.prolific.study},
                  {"prolific_session", session.prolific.session},
                  {"phase", name_of(session.phase)},
                  {"consented_at", session.consented_at},
                  {"active_at", session.active_at},
                  {"finished_at", or_null(session.finished_at)},
                  {"screening", session.screening},
                  {"accepted", session.accepted},
                  {"late_texts", session.late_texts}});
}

Session parse_session(const Json& json) {
  return {.participant = json["participant"].text(),
          .prolific = {.participant = json["prolific_pid"].text(),
                       .study = json["prolific_study"].text(),
                       .session = json["prolific_session"].text()},
          .phase = choose_enum<Phase>("phase", json["phase"].text(), kPhaseNames),
          .consented_at = json["consented_at"].number(),
          .active_at = json["active_at"].number(),
          .finished_at = number_under(json, "finished_at"),
          .screening = json["screening"].texts(),
          .accepted = json["accepted"].texts(),
          .late_texts = json["late_texts"].texts()};
}

std::string round_json(const Round& round) {
  JsonOutput turns = JsonOutput::array();
  for (const Turn& turn : round.turns) {
    turns.push_back({{"question", turn.question},
                     {"asked_at", turn.asked_at},
                     {"reply", or_null(turn.reply)},
                     {"replied_at", or_null(turn.replied_at)}});
  }
  JsonOutput scores = JsonOutput::object();
  for (const auto& [signature, own] : round.scores) {
    scores[signature] = {{"values", own.values}, {"error", own.error}};
  }
  return compact({{"arm", round.place.arm},
                  {"task", round.place.task},
                  {"cluster", round.place.cluster},
                  {"repeat", round.place.repeat},
                  {"started_at", or_null(round.started_at)},
                  {"requested_at", or_null(round.requested_at)},
                  {"last_sent_at", or_null(round.last_sent_at)},
                  {"finished_at", or_null(round.finished_at)},
                  {"request", round.request},
                  {"turns", std::move(turns)},
                  {"stopped", round.was_stopped},
                  {"answer", or_null(round.answer)},
                  {"drawing_shown", round.has_drawing},
                  {"status", name_of(round.status)},
                  {"error", round.error},
                  {"total_tokens", or_null(round.tokens.total)},
                  {"reasoning_tokens", or_null(round.tokens.reasoning)},
                  {"scores", std::move(scores)}});
}

Round parse_round(const Json& json) {
  Round round{.place = {.arm = json["arm"].text(),
                        .task = json["task"].text(),
                        .cluster = json["cluster"].text(),
                        .repeat = static_cast<int>(json["repeat"].integer())},
              .started_at = number_under(json, "started_at"),
              .requested_at = number_under(json, "requested_at"),
              .last_sent_at = number_under(json, "last_sent_at"),
              .finished_at = number_under(json, "finished_at"),
              .request = json["request"].text(),
              .was_stopped = json["stopped"].boolean(),
              .answer = text_under(json, "answer"),
              .has_drawing = json["drawing_shown"].boolean(),
              .status = choose_enum<Status>("status", json["status"].text(), kStatusNames),
              .error = json["error"].text(),
              .tokens = {.total = number_under(json, "total_tokens"),
                         .reasoning = number_under(json, "reasoning_tokens")}};
  for (const Json& turn : json["turns"].items()) {
    round.turns.push_back({.question = turn["question"].text(),
                           .asked_at = turn["asked_at"].number(),
                           .reply = text_under(turn, "reply"),
                           .replied_at = number_under(turn, "replied_at")});
  }
  for (const auto& [signature, stored] : json["scores"].members()) {
    RoundScores& own = round.scores[signature] = {.error = stored["error"].text()};
    for (const auto& [metric, value] : stored["values"].members()) {
      own.values[metric] = value.number();
    }
  }
  return round;
}

}  // namespace querist::study
