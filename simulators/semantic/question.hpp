#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/text/words.hpp"

// Finds what a policy's turn asks, among its greetings, prefaces and examples.
namespace querist::semantic {

enum class Form : std::uint8_t {
  kStatement,  ///< It asks nothing: "I will draw it now."
  kOpen,       ///< "Which year?"
  kChoice,     ///< "The film or the book?"
  kYesOrNo,    ///< "Do you mean the film?"
};

/// The most questions of one turn that are answered.
constexpr std::size_t kMostQuestions = 3;

struct Question {
  Form form = Form::kStatement;
  /// The sentences that ask, without any preface.
  std::string text;
  /// The words of `text`.
  Words words;
  /// All the words of the turn.
  Words turn;
  /// How many sentences ask something.
  std::size_t sentences = 0;
};

/// Finds the question in a turn. "Which do you mean?" has its subject in the statements or options around it,
/// so `with_surroundings` adds those to a question that names at most one thing itself.
Question read_question(std::string_view turn, bool with_surroundings = false);

/// Moves a topic that stands before a short question into it: "The wall: what color?" becomes "what color for
/// the wall?" Returns nothing if no question of the turn has such a topic.
std::optional<std::string> with_topics_inside(std::string_view turn);

/// The first three questions of a turn that asks several: in sentences of their own, or joined by "and".
std::vector<Question> separate_questions(const Question& question);

/// Returns a question or a reply without its opening words. Both "Do you mean the film?" and "No, I mean the
/// film." give "the film".
std::string gist_of(std::string_view text);

/// The things that a compound question asks about: its words, cut at each comma, bracket, "and" and "or".
std::vector<Words> parts_of(const Question& question);

/// A question's words up to its examples or options: "What mood" in "What mood, such as calm or tense?"
Words head_of(const Question& question);

bool is_question_word(const Word& word);
bool is_auxiliary(const Word& word);
/// Whether the word is a verb that asks without a question mark, as in "Specify the year."
bool is_command(const Word& word);

}  // namespace querist::semantic
