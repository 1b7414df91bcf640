#pragma once

#include <string_view>

#include "harness/core/simulators.hpp"
#include "harness/text/words.hpp"

// The scripted user: a fast, frozen fixture that answers by matching words. It needs no model, and its scores
// are no benchmark result. The semantic user reuses its rules for profiles.
namespace querist {

SimulatorEntry<User> scripted_user();

namespace scripted {

/// A question that was not refused as a list of words, a volley of questions or a demand for everything.
struct Question {
  /// The question's words, less any place where it repeats the whole request.
  Words words;
  Words request;
  bool repeats_request = false;
};

// One rule for each kind of task.
Reply reply_about_request(const Conversation& conversation, const Question& question);
Reply reply_about_details(const Conversation& conversation, const Question& question);
Reply reply_about_profile(const Conversation& conversation, const Question& question);

/// The reply that gives the profile entry at this position.
Reply state_entry(const Intent& intent, std::size_t position);

/// Returns the first of several questions, without its examples: a user answers one thing at a time.
Words first_question(const Words& words);

}  // namespace scripted
}  // namespace querist
