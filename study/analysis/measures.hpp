#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "study/folder.hpp"

// What is measured of each round, and which rounds count. Exports, the analysis and `validate` all read a
// study through this.
namespace querist::study {

/// The fifteen measures of a round's course that Learning to Clarify reports.
constexpr auto kProcessMeasures = std::to_array<std::string_view>(
    {"questions", "question_words", "reply_words", "dialogue_words", "words_per_question", "words_per_reply",
     "added_words", "round_seconds", "request_seconds", "dialogue_seconds", "result_seconds",
     "seconds_per_reply", "reasoning_tokens", "visible_tokens", "total_tokens"});

struct MeasuredRound {
  /// They point into the StudyData.
  const Session* session = nullptr;
  const Round* round = nullptr;
  std::size_t position = 0;
  /// Why the analysis leaves it out, or nothing.
  std::string left_out;
  /// The process measures and the scores. One that is not known is absent.
  std::map<std::string, double> values;
};

/// A study as it was at one moment.
class StudyData {
 public:
  /// `min_minutes` takes the place of the study's own.
  StudyData(const StoredStudy& study, std::optional<double> min_minutes);
  StudyData(const StudyData&) = delete;
  StudyData(StudyData&&) = delete;
  StudyData& operator=(const StudyData&) = delete;
  StudyData& operator=(StudyData&&) = delete;
  ~StudyData() = default;

  [[nodiscard]] const StudyRecord& record() const { return record_; }
  [[nodiscard]] const std::vector<Session>& sessions() const { return sessions_; }
  /// Every round that was started.
  [[nodiscard]] const std::vector<MeasuredRound>& rounds() const { return rounds_; }
  /// The scores that any round has, but for those that a process measure is named like.
  [[nodiscard]] const std::vector<std::string>& score_names() const { return score_names_; }

  /// Why the analysis leaves a session out: "screened_out", "unfinished" or "too_fast"; or nothing.
  [[nodiscard]] std::string left_out(const Session& session) const;
  /// The number of sessions for each result of `left_out`.
  [[nodiscard]] std::map<std::string, int> count_participants() const;
  /// The rounds that count, and have a value of this outcome.
  [[nodiscard]] std::vector<const MeasuredRound*> rounds_with(const std::string& outcome) const;
  /// A sentence for each kind of gap in the rounds of those who count. They call for exit status 4.
  [[nodiscard]] std::vector<std::string> gaps() const;

 private:
  StudyRecord record_;
  std::vector<Session> sessions_;
  std::vector<MeasuredRound> rounds_;
  std::vector<std::string> score_names_;
};

}  // namespace querist::study
