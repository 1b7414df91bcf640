#include "study/flow.hpp"

#include <algorithm>

#include "harness/core/hash.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::study {
namespace {

using Action = Submission::Action;

std::string hash_of(const Submission& form) {
  constexpr std::size_t kDigits = 12;
  return Digest()
      .add(static_cast<double>(form.action))
      .add(form.text)
      .add(form.choices)
      .hex()
      .substr(0, kDigits);
}

Receipt keep_late_text(Session& session, const std::string& text) {
  constexpr std::size_t kMostLateTexts = 100;
  if (text.empty()) {
    return Receipt::kIgnored;
  }
  if (session.late_texts.size() < kMostLateTexts && std::ranges::count(session.late_texts, text) == 0) {
    session.late_texts.push_back(encode(decode(text).substr(0, kLongestText)));
  }
  return Receipt::kOutOfDate;
}

Receipt screen(Session& session, const Submission& form, const StudyFile& file) {
  if (form.choices.size() != file.screening.size()) {
    return Receipt::kNeedsChoices;
  }
  bool is_admitted = true;
  for (std::size_t at = 0; at < file.screening.size(); ++at) {
    if (std::ranges::count(file.screening[at].choices, form.choices[at]) == 0) {
      return Receipt::kNeedsChoices;
    }
    is_admitted = is_admitted && std::ranges::count(file.screening[at].accepted, form.choices[at]) > 0;
  }
  session.screening = form.choices;
  session.phase = is_admitted ? Phase::kInstructions : Phase::kScreenedOut;
  return Receipt::kAccepted;
}

Receipt take_request(Round& round, const Submission& form, Design design, Time now) {
  if (design == Design::kImage) {
    if (form.text.empty()) {
      return Receipt::kNeedsText;
    }
    round.request = form.text;
  }
  round.requested_at = round.last_sent_at = now;
  return Receipt::kAccepted;
}

/// A reply that is typed before a stop counts, so that it is not lost.
Receipt take_reply(Round& round, const Submission& form, Time now) {
  if (form.text.empty() && form.action != Action::kStop) {
    return Receipt::kNeedsText;
  }
  if (!form.text.empty()) {
    round.turns.back().reply = form.text;
    round.turns.back().replied_at = now;
  }
  round.was_stopped = form.action == Action::kStop;
  round.last_sent_at = now;
  return Receipt::kAccepted;
}

/// Where only the drawing is lacking, the answer stands and is scored.
void skip(Round& round, Time now) {
  if (!round.answer) {
    round.status = Status::kMissing;
    round.error = "the participant gave up waiting for the assistant";
  }
  round.finished_at = now;
}

void leave_result(Session& session, Time now) {
  if (const std::size_t next = session.current_round() + 1; next < session.rounds.size()) {
    session.rounds[next].started_at = now;
  } else {
    session.phase = Phase::kFinished;
    session.finished_at = now;
  }
}

Receipt apply_form(Session& session, const Submission& form, const StudyFile& file, Time now,
                   const std::function<std::vector<Round>()>& assign) {
  const Screen shown = screen_of(session);
  // The model may have answered while the button to skip it was still on the page.
  if ((form.action == Action::kSkip) != (shown == Screen::kWaiting)) {
    return Receipt::kIgnored;
  }
  switch (shown) {
    case Screen::kScreening:
      return screen(session, form, file);
    case Screen::kInstructions:
      session.rounds = assign();
      session.rounds.front().started_at = now;
      session.phase = Phase::kRounds;
      return Receipt::kAccepted;
    case Screen::kRequest:
      return take_request(session.rounds[session.current_round()], form, file.design, now);
    case Screen::kQuestion:
      return take_reply(session.rounds[session.current_round()], form, now);
    case Screen::kWaiting:
      if (!may_skip(session, file.limits, now)) {
        return Receipt::kIgnored;
      }
      skip(session.rounds[session.current_round()], now);
      return Receipt::kAccepted;
    case Screen::kResult:
      leave_result(session, now);
      return Receipt::kAccepted;
    default:
      return Receipt::kIgnored;
  }
}

}  // namespace

Screen screen_of(const Session& session) {
  switch (session.phase) {
    case Phase::kScreening:
      return Screen::kScreening;
    case Phase::kInstructions:
      return Screen::kInstructions;
    case Phase::kFinished:
      return Screen::kFinished;
    case Phase::kScreenedOut:
      return Screen::kScreenedOut;
    case Phase::kRounds:
      break;
  }
  const Round& round = session.rounds.at(session.current_round());
  if (round.finished_at) {
    return Screen::kResult;
  }
  if (!round.requested_at) {
    return Screen::kRequest;
  }
  return round.is_waiting() ? Screen::kWaiting : Screen::kQuestion;
}

bool may_skip(const Session& session, const Limits& limits, Time now) {
  return screen_of(session) == Screen::kWaiting && now - session.active_at >= limits.wait_seconds;
}

Receipt submit(Session& session, const Submission& form, const StudyFile& file, Time now,
               const std::function<std::vector<Round>()>& assign) {
  if (form.step != session.accepted.size()) {
    const bool is_repeated =
        form.step < session.accepted.size() && session.accepted[form.step] == hash_of(form);
    return is_repeated ? Receipt::kIgnored : keep_late_text(session, form.text);
  }
  if (decode(form.text).size() > kLongestText) {
    return Receipt::kTooLong;
  }
  const Receipt receipt = apply_form(session, form, file, now, assign);
  if (receipt == Receipt::kAccepted) {
    session.accepted.push_back(hash_of(form));
    session.active_at = now;
  }
  return receipt;
}

}  // namespace querist::study
