#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "study/assignment.hpp"
#include "study/session.hpp"

namespace querist {
class Database;
}

namespace querist::study {

/// The version of study.json and of study.sqlite.
constexpr int kStudyFormat = 1;

/// Whose picture, and which. A task's own picture belongs to no participant.
struct PictureName {
  std::string participant;
  std::string name;

  static PictureName of_answer(const std::string& participant, std::size_t round);
  static PictureName of_request(const std::string& participant, std::size_t round);
  static PictureName of_target(const std::string& cluster) { return {.name = cluster}; }
};

/// The sessions of one study, in SQLite. A change is on the disk when its call returns. Threads and processes
/// may share the file, and nothing is cached, so a server sees at once what `study delete` has done.
class Store {
 public:
  explicit Store(const std::filesystem::path& folder);

  /// Makes the calls within `work` one change, which is kept whole or not at all.
  void together(const std::function<void()>& work) const;
  void add(const Session& session) const;
  /// Changes a session, and returns it. Where there is none, it calls nothing.
  std::optional<Session> update(const std::string& participant,  // NOLINT(modernize-use-nodiscard)
                                const std::function<void(Session&)>& change) const;

  [[nodiscard]] std::optional<Session> find(const std::string& participant) const;
  /// In the order of joining.
  [[nodiscard]] std::vector<Session> sessions() const;
  [[nodiscard]] bool is_empty() const;
  [[nodiscard]] std::optional<std::string> participant_with_prolific_id(const std::string& id) const;

  /// A key is the secret in a browser's cookie. Only its hash is stored.
  void add_key(const std::string& key, const std::string& participant) const;
  [[nodiscard]] std::optional<std::string> participant_with_key(const std::string& key) const;

  /// The places of those who have finished or were active since then, but for their missing rounds.
  [[nodiscard]] std::vector<HeldPlace> held_places(Time since) const;
  /// How many have finished, or were active since then and not screened out.
  [[nodiscard]] int count_taking_part(Time since) const;
  /// Counts one more participant whose rounds begin, and returns how many came before.
  [[nodiscard]] std::size_t next_arrival() const;

  /// The first picture under a name stands. One of a deleted participant is not kept.
  void add_picture(const PictureName& name, const std::string& bytes) const;
  [[nodiscard]] std::optional<std::string> picture(const PictureName& name) const;
  void erase_targets() const;

  /// Deletes all of a participant's data, and leaves no trace of it in the files' free space.
  void erase(const std::string& participant) const;
  [[nodiscard]] int count_erased() const;

 private:
  void save(const Session& session, const std::vector<Round>& unchanged) const;

  std::shared_ptr<Database> database_;
};

}  // namespace querist::study
