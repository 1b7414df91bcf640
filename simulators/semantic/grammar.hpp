#pragma once

#include <span>

#include "simulators/semantic/question.hpp"

// Tells sentences from lists of words. The encoders cannot: to them, a list that holds the right words is as
// good as a sentence.
namespace querist::semantic {

/// A lone keyword, words in a heap, or a string of topics, with or without a question around them.
bool is_word_list(const Question& question);

/// The "who" or "what" by which a question hands the request back with one pronoun replaced, or null: "Was
/// who angry?" for "Was she angry?"
const Word* pronoun_asked_back(const Words& question, const Words& request);

/// Whether a stretch of a description is prose or short tags.
bool is_prose(std::span<const Word> words);

}  // namespace querist::semantic
