#pragma once

#include <span>

#include "harness/text/words.hpp"

// What the lexical judge reads from a stretch of text.
namespace querist::lexical {

/// The topics whose values are said of a particular thing.
constexpr Topics kBoundValues = topic::kColor | topic::kNumber | topic::kMaterial | topic::kSize;

/// Words `first` to `last` of a text, both included.
struct Window {
  const Words& text;
  std::size_t first = 0;
  std::size_t last = 0;

  [[nodiscard]] std::span<const Word> words() const {
    return std::span(text).subspan(first, last - first + 1);
  }
};

/// Whether a word carries meaning: "the color of the wall is pink" says no more than "a pink wall".
bool is_key(const Word& word);

inline bool is_value(const Word& word) { return (word.sense.values & kBoundValues) != 0; }

/// Whether a negator stands inside the window, just before it, or at the end of its clause, as in "a cat is
/// not visible".
bool is_negated(const Window& window);

/// Whether the words around the window are a list, and neither prose nor short tags.
bool is_in_word_list(const Window& window);

/// The nouns that a value stands before: {car} in "a red and white car".
Stems nouns_after(const Words& text, std::size_t value);

/// The nouns that a value describes: those after it, or else the last ones before it, as in "the car is red".
Stems owners_of(const Words& text, std::size_t value);

/// Whether a value stands among others of its kind that are not `expected`: "black or white", "twenty-two".
bool is_hedged(const Words& text, std::size_t value, const Stems& expected);

}  // namespace querist::lexical
