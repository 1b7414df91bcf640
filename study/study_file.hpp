#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/experiment/catalogs.hpp"
#include "harness/io/document.hpp"
#include "study/texts.hpp"

// Reads a study's TOML file. docs/study.md describes its keys.
namespace querist::study {

enum class Design : std::uint8_t {
  kTask,   ///< The person is shown a task's intent, and plays its user.
  kImage,  ///< The person is shown a picture, and writes the request, as in Learning to Clarify.
};

/// In the order of the enumerators.
constexpr std::array<std::string_view, 2> kDesignNames{"task", "image"};

struct Arm {
  std::string name;
  /// The study's settings, with this arm's policy, asking mode and cap. They are complete.
  Settings settings;
};

struct ScreeningQuestion {
  std::string question;
  std::vector<std::string> choices;
  /// The choices that let a person in.
  std::vector<std::string> accepted;
};

/// The codes that participants take back to Prolific. An empty one is not shown.
struct Completion {
  std::string finished;
  std::string screened_out;
  std::string declined;
  /// An address that holds "{code}", or nothing.
  std::string redirect;
};

struct Limits {
  /// The most people who may hold a place. Dropouts and those who were screened out hold none.
  int participants = 1000;
  /// Somebody who sends nothing for this long counts as a dropout.
  double idle_minutes = 30;
  /// After waiting this long for a model, a participant may go on without it.
  double wait_seconds = 90;
  /// The most calls that wait on one arm, or on the renderer, at once.
  int concurrency = 16;
  /// For each participant, and for each address that is not one yet.
  int requests_per_minute = 600;
  /// For each address.
  int joins_per_hour = 250;
};

struct StudyFile {
  /// The file's name, for messages.
  std::string name;
  std::string title;
  std::string language = "en";
  Design design = Design::kTask;
  std::size_t rounds = 0;
  /// Each person meets one arm, and not all of them.
  bool is_between_people = false;
  /// Nobody joins without a Prolific ID.
  bool needs_id = false;
  /// The analysis leaves out a session that took less.
  double min_minutes = 0;
  /// A folder with a picture for each cluster, or nothing.
  std::string images;
  /// What all arms share, complete and without a policy. Its user and patience play only in a rehearsal.
  Settings settings;
  /// The first is the one that the others are compared with.
  std::vector<Arm> arms;
  std::vector<ScreeningQuestion> screening;
  Completion completion;
  Limits limits;
  Texts texts;
};

StudyFile parse_study(const Catalogs& catalogs, const Document& document, const Warn& warn);

}  // namespace querist::study
