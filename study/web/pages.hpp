#pragma once

#include <string>
#include <vector>

#include "simulators/briefing.hpp"
#include "study/flow.hpp"

// The pages that participants see. They are given a ParticipantView, which has no arm, task id or error in
// it, so no page can give those away.
namespace querist::study {

/// All of a session that its participant may see.
struct ParticipantView {
  std::string participant;
  Screen screen = Screen::kInstructions;
  std::size_t step = 0;
  /// Counted from 1. It and the rest are set only during a round.
  std::size_t round = 0;
  /// In the image design only the request is set, once it is written.
  Prompt prompt;
  Briefing briefing;
  std::vector<Exchange> dialogue;
  std::string question;
  std::string answer;
  bool has_drawing = false;
  bool may_skip = false;
};

/// What a page's form carries besides the view.
struct FormState {
  /// Shows that the form came from this browser's page, and not from another site.
  std::string token;
  /// Why the last form was not taken, as a key of the texts; or nothing.
  std::string problem;
  /// What that form held, so that nobody has to write it again.
  Submission sent;
};

/// A word that changes when the waiting page has to be loaded again.
std::string waiting_state(const ParticipantView& view);

std::string consent_page(const StudyFile& file, const ProlificIds& prolific, const FormState& form);

std::string session_page(const StudyFile& file, const ParticipantView& view, const FormState& form);

/// The last page for somebody who takes no part, with the text of that key. The code may be empty.
std::string farewell_page(const StudyFile& file, const std::string& key, const std::string& code);

/// A page with the text of that key, and below it anything that the person had written.
std::string problem_page(const StudyFile& file, const std::string& key, const std::string& written = "");

/// The address that takes a code back to Prolific. It is empty without a redirect or a code.
std::string return_address(const Completion& completion, const std::string& code);

}  // namespace querist::study
