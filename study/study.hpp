#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/experiment/observer.hpp"
#include "study/flow.hpp"
#include "study/folder.hpp"
#include "study/parts.hpp"
#include "study/pictures.hpp"
#include "study/restartable.hpp"

// A study in progress. The web site and the rehearsal both drive it, in the same way:
//
//   Study study(catalogs, {.file = "study.toml", .out = "study"}, Purpose::kServe, observer);
//   study.submit(participant, form);        // what the person sent
//   study.advance(participant, round);      // the assistant's next question, or its result
//   study.score(participant, round);        // once the round has ended
namespace querist::study {

/// The fields are the flags that `study serve`, `simulate` and `score` share.
struct StudyRequest {
  std::string file;
  std::string out;
  bool resume = false;
};

enum class Purpose : std::uint8_t { kServe, kRehearse, kScore };

/// Names one round of one participant. The position counts from 0.
struct RoundId {
  std::string participant;
  std::size_t position = 0;

  auto operator<=>(const RoundId&) const = default;
};

/// Safe from many threads.
class Study {
 public:
  /// Loads the tasks, starts the models that the purpose needs, and claims the folder. The catalogs must
  /// outlive it.
  Study(const Catalogs& catalogs, const StudyRequest& request, Purpose purpose, const Observer& observer);

  [[nodiscard]] const StudyFile& file() const { return file_; }
  [[nodiscard]] const StudyFolder& folder() const { return *folder_; }
  [[nodiscard]] const StudyRecord& record() const { return folder_->study().record; }
  [[nodiscard]] const Store& store() const { return folder_->study().store; }

  [[nodiscard]] const Task& task(const Place& place) const;
  [[nodiscard]] const Intent& intent(const Place& place) const;
  /// The world in which an arm's dialogues are played.
  [[nodiscard]] const World& world_of(const std::string& arm) const { return worlds_.at(arm); }
  /// Only a rehearsal has one.
  [[nodiscard]] std::shared_ptr<const StandIn> stand_in() const { return stand_in_->current(); }
  /// The picture that a round is about, where the study has pictures.
  [[nodiscard]] std::string target(const std::string& cluster) const;

  /// Those who have sent nothing since this time are dropouts.
  [[nodiscard]] Time idle_since() const;
  [[nodiscard]] bool is_full() const;
  /// A session for somebody who has just consented. It is not stored yet.
  [[nodiscard]] Session new_session(std::string participant, ProlificIds prolific) const;

  /// Returns nothing for a deleted participant.
  [[nodiscard]] std::optional<Round> find(const RoundId& id) const;

  /// Applies a participant's form, and stores the result. It returns nothing for a deleted participant.
  [[nodiscard]] std::optional<Receipt> submit(const std::string& participant, const Submission& form) const;
  /// Does what the round waits for, if anything. When a model fails, this throws, and may be called again.
  /// It must not be called twice at once for one round.
  void advance(const RoundId& id);

  /// Scores a round that has ended, unless that is done. Returns why scores are lacking, if any are.
  std::string score(const RoundId& id);
  [[nodiscard]] std::vector<RoundId> unscored_rounds() const;

  /// Does numbered work that calls the study's models. With 0 threads it takes the study's concurrency.
  void work_through(std::size_t count, int threads, const std::function<void(std::size_t)>& work) const;

 private:
  void choose_items();
  [[nodiscard]] StudyClaim claim(const StudyRequest& request, Purpose purpose) const;
  void draw_targets(const Observer& observer);
  /// Returns the stored picture of that name, or else draws the text and stores the result.
  std::string picture(const PictureName& name, const std::string& text);
  /// Changes a round, unless the participant has skipped it meanwhile.
  void change_open_round(const RoundId& id, const std::function<void(Round&)>& change) const;
  RoundScores scores_of(const RoundId& id, const Round& round);

  StudyFile file_;
  Restartable<Scoring> scoring_;
  std::optional<Restartable<Painter>> painter_;
  std::map<std::string, Restartable<Assistant>> assistants_;
  std::optional<Restartable<StandIn>> stand_in_;
  std::map<std::string, World> worlds_;
  std::map<std::string, Task> tasks_;
  AssignmentRules assignment_;
  PictureFiles pictures_;
  std::optional<StudyFolder> folder_;
};

/// Scores every round that lacks scores, and returns how many still do.
std::size_t score_all(Study& study, int threads, const Observer& observer);

}  // namespace querist::study
