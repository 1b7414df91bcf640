#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/core/episode.hpp"

// All that a study keeps about one participant. flow.hpp has the rules by which it changes.
namespace querist::study {

/// Seconds since 1970.
using Time = double;

Time current_time();

/// The arm and the task that one round is assigned.
struct Place {
  std::string arm;
  std::string task;
  std::string cluster;
  /// As in a run, it decides the intent and the policy's seed. Equal repeats of a task share them.
  int repeat = 0;

  bool operator==(const Place&) const = default;
};

struct Turn {
  std::string question;
  Time asked_at = 0;
  /// Unset while the question is open, and for good if the participant stopped at it.
  std::optional<std::string> reply;
  std::optional<Time> replied_at;

  bool operator==(const Turn&) const = default;
};

/// A round's scores, which are worked out after it has ended.
struct RoundScores {
  std::map<std::string, double> values;
  /// Why some or all of the values are lacking, if they are.
  std::string error;

  bool operator==(const RoundScores&) const = default;
};

struct Round {
  Place place;
  std::optional<Time> started_at;
  std::optional<Time> requested_at;
  /// When the participant last sent a request, a reply or a stop. The dialogue ends at the last of those.
  std::optional<Time> last_sent_at;
  std::optional<Time> finished_at;

  /// The task's own, or in the image design the one that the participant wrote.
  std::string request;
  std::vector<Turn> turns;
  /// The participant chose to answer no more.
  bool was_stopped = false;
  std::optional<std::string> answer;
  /// The participant was shown a drawing of the answer.
  bool has_drawing = false;
  /// A round is missing if the participant gave up waiting for the assistant.
  Status status = Status::kOk;
  std::string error;
  SampledTokens tokens = SampledTokens::none();
  /// By the signature of the judge and the measures that gave them.
  std::map<std::string, RoundScores> scores;

  /// The questions that got a reply.
  [[nodiscard]] std::vector<Exchange> dialogue() const;
  /// Whether it is the turn of the assistant, or of the renderer.
  [[nodiscard]] bool is_waiting() const {
    return requested_at && !finished_at && (turns.empty() || turns.back().reply || was_stopped);
  }
  [[nodiscard]] RoundScores scores_under(const std::string& signature) const {
    return scores.contains(signature) ? scores.at(signature) : RoundScores{};
  }
  /// Whether it has ended, should have scores, and lacks some under this signature.
  [[nodiscard]] bool needs_scores(const std::string& signature) const {
    return finished_at && status != Status::kMissing &&
           (!scores.contains(signature) || !scores.at(signature).error.empty());
  }

  bool operator==(const Round&) const = default;
};

/// The parameters of Prolific's link. Any may be empty.
struct ProlificIds {
  std::string participant;
  std::string study;
  std::string session;

  bool operator==(const ProlificIds&) const = default;
};

enum class Phase : std::uint8_t { kScreening, kInstructions, kRounds, kFinished, kScreenedOut };

/// In the order of the enumerators.
constexpr std::array<std::string_view, 5> kPhaseNames{"screening", "instructions", "rounds", "finished",
                                                      "screened_out"};

inline std::string name_of(Phase phase) {
  return std::string(kPhaseNames.at(static_cast<std::size_t>(phase)));
}
inline std::string name_of(Status status) {
  return std::string(kStatusNames.at(static_cast<std::size_t>(status)));
}

struct Session {
  /// The pseudonym, which is random and so says nothing about the person.
  std::string participant;
  ProlificIds prolific;
  Phase phase = Phase::kScreening;
  Time consented_at = 0;
  Time active_at = 0;
  std::optional<Time> finished_at;
  /// The answer to each screening question.
  std::vector<std::string> screening;
  /// Empty until the instructions have been read.
  std::vector<Round> rounds;
  /// A hash of each form that was accepted, by which one that comes again is recognised.
  std::vector<std::string> accepted;
  /// What the participant sent from a page that was out of date. It is kept, and is in no dialogue.
  std::vector<std::string> late_texts;

  /// The position of the last round that has started. There must be one.
  [[nodiscard]] std::size_t current_round() const;

  bool operator==(const Session&) const = default;
};

}  // namespace querist::study
