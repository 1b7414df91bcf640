#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/experiment/stage.hpp"
#include "library/built_in.hpp"

namespace querist::test {

inline void ignore_warning(const std::string& /*warning*/) {}

/// A path under $QUERIST_DATA. Skips the test where it is absent, and fails it in CI.
std::string real_data(const std::string& relative);

/// The settings' world, without warnings. The policy may be left out. It has the scripted user and the
/// lexical judge in place of the semantic ones, so that it needs no model.
Stage stage_of(Settings settings);

/// The suite on this path under $QUERIST_DATA.
World real_world(const std::string& suite, const std::string& relative);

/// The suite with the semantic user and judge: on this path under $QUERIST_DATA, or for none on its sample.
World semantic_world(const std::string& suite, const std::string& relative = "");

/// One episode of every task.
std::vector<Episode> play_all(const World& world, const Player& player);
std::vector<Episode> play_all(const Settings& settings);

/// Asks this one question while it may, and then gives this answer.
Player stubborn(const std::string& question, const std::string& answer = "");

double value_of(const std::vector<Episode>& episodes, const std::string& metric);

/// A folder that is removed with its owner.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch(Scratch&&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  Scratch& operator=(Scratch&&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& text);

 private:
  std::filesystem::path path_;
};

}  // namespace querist::test
