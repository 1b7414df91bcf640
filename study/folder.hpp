#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "harness/io/folder_lock.hpp"
#include "study/store.hpp"
#include "study/study_file.hpp"

// A study's folder: study.json says what the study is, and study.sqlite holds its participants.
namespace querist::study {

/// By name, all that must not change once somebody has taken part.
using FixedParts = std::map<std::string, std::string>;

/// The contents of study.json. With the store, it is all that an export or an analysis needs.
struct StudyRecord {
  /// It is random, and tells this study's cookie from those of others on the same host.
  std::string id;
  std::string title;
  /// Its participants are simulated users.
  bool is_rehearsal = false;
  Design design = Design::kTask;
  std::vector<std::string> arms;
  std::vector<std::string> screening;
  double min_minutes = 0;
  /// Where the tasks came from: the suite with its options, data, split, encoding and seed.
  Settings source;
  std::string data_fingerprint;
  /// The suite's main metric. The image design has none.
  std::string headline;
  /// The signature of the judge and the measures, and who they are in words.
  std::string scoring;
  std::string scored_by;
  FixedParts fixed;
};

/// A study's folder, opened to read it or to delete a participant. A server may be running in it.
struct StoredStudy {
  std::filesystem::path folder;
  StudyRecord record;
  Store store;
};

/// Throws an InputError if the folder holds no study.
StoredStudy open_study(const std::filesystem::path& folder);

/// What a command that works in a study's folder asks of it.
struct StudyClaim {
  StudyRecord record;
  /// The models and plugins that declare no revision, so that nothing shows them to be the same as before.
  std::set<std::string> unknown_parts;
  /// The same holds of a part that scores. That matters only where its earlier scores would stand.
  bool is_scoring_unknown = false;
  /// The user vouches for those.
  bool resume = false;
  /// The command only scores, so the study must exist, and it is not asked about its arms.
  bool only_scores = false;
};

/// Holds a study's folder for one server, rehearsal or scoring. It starts a study or continues the same one,
/// and refuses any other.
class StudyFolder {
 public:
  StudyFolder(const std::filesystem::path& folder, StudyClaim claim);

  [[nodiscard]] const StoredStudy& study() const { return study_; }
  /// The password of the progress page. It is drawn on first use, and kept in the folder.
  [[nodiscard]] std::string researcher_token() const;

 private:
  FolderLock lock_;
  StoredStudy study_;
};

/// Deletes the participant who has this pseudonym or Prolific ID, and returns the pseudonym.
std::string delete_participant(const StoredStudy& study, const std::string& id);

}  // namespace querist::study
