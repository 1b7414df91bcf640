#include "study/analysis/measures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "metrics/text/unicode.hpp"

namespace querist::study {
namespace {

using Values = std::map<std::string, double>;

double words_in(const std::string& text) { return static_cast<double>(split_words(text).size()); }

void add_words(Values& values, const Round& round) {
  double questions = 0;
  double question_words = 0;
  double reply_words = 0;
  for (const Exchange& exchange : round.dialogue()) {
    ++questions;
    question_words += words_in(exchange.question);
    reply_words += words_in(exchange.reply);
  }
  values.insert({{"questions", questions},
                 {"question_words", question_words},
                 {"reply_words", reply_words},
                 {"dialogue_words", question_words + reply_words}});
  if (questions > 0) {
    values.insert(
        {{"words_per_question", question_words / questions}, {"words_per_reply", reply_words / questions}});
  }
  if (round.answer) {
    values["added_words"] = words_in(*round.answer) - words_in(round.request);
  }
}

void add_times(Values& values, const Round& round) {
  const auto add = [&](const char* name, std::optional<Time> from, std::optional<Time> to) {
    if (from && to) {
      values[name] = *to - *from;
    }
  };
  add("round_seconds", round.started_at, round.finished_at);
  add("request_seconds", round.started_at, round.requested_at);
  add("dialogue_seconds", round.requested_at, round.last_sent_at);
  add("result_seconds", round.last_sent_at, round.finished_at);
  for (const Turn& turn : round.turns) {
    if (turn.replied_at) {
      values["seconds_per_reply"] += (*turn.replied_at - turn.asked_at) / values.at("questions");
    }
  }
}

void add_tokens(Values& values, const SampledTokens& tokens) {
  if (tokens.total) {
    values["total_tokens"] = *tokens.total;
  }
  if (tokens.total && tokens.reasoning) {
    values.insert(
        {{"reasoning_tokens", *tokens.reasoning}, {"visible_tokens", *tokens.total - *tokens.reasoning}});
  }
}

Values process_of(const Round& round, const StudyRecord& record) {
  Values values;
  add_words(values, round);
  // A rehearsal's times are those of a computer, and say nothing about people.
  if (!record.is_rehearsal) {
    add_times(values, round);
  }
  if (round.answer) {
    add_tokens(values, round.tokens);
  }
  return values;
}

}  // namespace

StudyData::StudyData(const StoredStudy& study, std::optional<double> min_minutes)
    : record_(study.record), sessions_(study.store.sessions()) {
  record_.min_minutes = min_minutes.value_or(record_.min_minutes);
  std::set<std::string> names;
  for (const Session& session : sessions_) {
    for (std::size_t at = 0; at < session.rounds.size() && session.rounds[at].started_at; ++at) {
      const Round& round = session.rounds[at];
      MeasuredRound measured{.session = &session,
                             .round = &round,
                             .position = at,
                             .left_out = left_out(session),
                             .values = process_of(round, record_)};
      if (measured.left_out.empty() && round.status == Status::kMissing) {
        measured.left_out = "missing";
      }
      // Scores that another judge gave are on another scale, so they count as lacking.
      const RoundScores scores = round.scores_under(record_.scoring);
      for (const auto& [name, value] : scores.values) {
        if (std::ranges::count(kProcessMeasures, name) == 0) {
          measured.values[name] = value;
          names.insert(name);
        }
      }
      rounds_.push_back(std::move(measured));
    }
  }
  score_names_.assign(names.begin(), names.end());
}

std::string StudyData::left_out(const Session& session) const {
  if (!session.finished_at) {
    return session.phase == Phase::kScreenedOut ? "screened_out" : "unfinished";
  }
  const bool is_too_fast = *session.finished_at - session.consented_at < 60 * record_.min_minutes;
  return is_too_fast && !record_.is_rehearsal ? "too_fast" : "";
}

std::map<std::string, int> StudyData::count_participants() const {
  std::map<std::string, int> counts{{"", 0}, {"unfinished", 0}, {"too_fast", 0}, {"screened_out", 0}};
  std::ranges::for_each(sessions_, [&](const Session& session) { ++counts[left_out(session)]; });
  return counts;
}

std::vector<const MeasuredRound*> StudyData::rounds_with(const std::string& outcome) const {
  std::vector<const MeasuredRound*> found;
  for (const MeasuredRound& each : rounds_) {
    if (each.left_out.empty() && each.values.contains(outcome)) {
      found.push_back(&each);
    }
  }
  return found;
}

std::vector<std::string> StudyData::gaps() const {
  std::map<std::string, int> missing;
  int unscored = 0;
  std::string cause;
  for (const MeasuredRound& each : rounds_) {
    if (each.left_out == "missing") {
      ++missing[each.round->place.arm];
    } else if (each.left_out.empty() && each.round->needs_scores(record_.scoring)) {
      ++unscored;
      if (const std::string error = each.round->scores_under(record_.scoring).error; !error.empty()) {
        cause = fmt::format(" One failed since {}", error);
      }
    }
  }
  Strings gaps;
  for (const auto& [arm, count] : missing) {
    gaps.push_back(
        fmt::format("{} rounds of the arm {} are missing, since people gave up waiting for it.", count, arm));
  }
  if (unscored > 0) {
    gaps.push_back(
        fmt::format("{} rounds lack some scores, which `querist study score` works out.{}", unscored, cause));
  }
  return gaps;
}

}  // namespace querist::study
