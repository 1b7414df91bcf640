#pragma once

#include <span>

#include "simulators/semantic/question.hpp"

// Tells sentences from lists of words. The encoders cannot: to them, a list that holds the right words is as
// good as a sentence.
namespace querist::semantic {

/// Whether the question is only a keyword, a pile of words or a string of topics, with or without a question
/// around them.
bool is_word_list(const Question& question);

/// If the question is the request with one pronoun replaced by a question word, returns that word, and
/// otherwise null. For the request "Was she angry?", it returns the "who" of "Was who angry?"
const Word* pronoun_asked_back(const Words& question, const Words& request);

/// Whether a stretch of a description is prose or short tags.
bool is_prose(std::span<const Word> words);

}  // namespace querist::semantic
