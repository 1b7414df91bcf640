#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/text/lexicon.hpp"

// Splits English text into words, with their stems, clauses and senses (see lexicon.hpp). The simulated
// users, the judges and the baseline policies all read text through `words_of`.
namespace querist {

struct Word {
  /// The word, case-folded. "n't" becomes "not".
  std::string text;
  /// The stem, which is the same for all inflections and spellings of one word, and for "two" and "2".
  std::string stem;
  Sense sense;
  bool capitalised = false;
  /// The numbers of the word's clause and sentence. A comma or a similar mark begins a new clause, and so
  /// does a new sentence.
  int clause = 0;
  int sentence = 0;
  /// The word's range of bytes in the text.
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] bool is_content() const { return sense.role == WordRole::kContent; }
};

using Words = std::vector<Word>;
using Stems = std::set<std::string>;

Words words_of(std::string_view text);

Stems content_stems(std::span<const Word> words);
inline Stems content_stems(std::string_view text) { return content_stems(words_of(text)); }

std::size_t shared_stems(const Stems& left, const Stems& right);

/// The topics for which the words hold a value, such as colour for "red".
Topics topics_valued(std::span<const Word> words);

/// Splits a text into sentences, each with its closing punctuation.
std::vector<std::string> sentences_of(std::string_view text);

/// Whether `word` is one of the space-separated `list`.
bool is_one_of(std::string_view word, std::string_view list);

/// Returns the text with a capital at its start and a closing mark at its end.
std::string as_sentence(std::string_view text);

}  // namespace querist
