#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "study/session.hpp"
#include "study/study_file.hpp"

// The rules by which a participant moves through a study. They touch no file, model or clock. What a session
// holds decides its screen, so a reload, a second tab and a restarted server all show the same one.
namespace querist::study {

/// The most characters in a request or a reply.
constexpr std::size_t kLongestText = 4000;

enum class Screen : std::uint8_t {
  kScreening,
  kInstructions,
  kRequest,
  kWaiting,
  kQuestion,
  kResult,
  kFinished,
  kScreenedOut
};

Screen screen_of(const Session& session);

/// Whether a participant on the waiting screen has waited long enough to go on without the model.
bool may_skip(const Session& session, const Limits& limits, Time now);

/// One form, as a participant sends it.
struct Submission {
  enum class Action : std::uint8_t { kSend, kStop, kSkip };

  /// How many forms the session had accepted when this one was shown.
  std::size_t step = 0;
  Action action = Action::kSend;
  std::string text;
  /// The answers to the screening questions.
  std::vector<std::string> choices;
};

enum class Receipt : std::uint8_t {
  kAccepted,
  kIgnored,    ///< It was accepted before, or it is out of date and holds no text.
  kOutOfDate,  ///< Its text is kept among the session's late texts.
  kNeedsChoices,
  kNeedsText,
  kTooLong,
};

/// Applies a form to the session. `assign` is called once in a session, when its rounds begin.
Receipt submit(Session& session, const Submission& form, const StudyFile& file, Time now,
               const std::function<std::vector<Round>()>& assign);

}  // namespace querist::study
