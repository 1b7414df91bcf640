#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace querist {

/// Whose rules decide that two answers are the same.
enum class Normalizer : std::uint8_t {
  kSquad,     ///< Lower case, without ASCII punctuation and articles. CoQA and AmbigQA use it too.
  kNq,        ///< SQuAD's rules, applied after Unicode NFD.
  kTriviaQa,  ///< Punctuation becomes a space.
};

/// In the order of the enumerators.
constexpr std::array<std::string_view, 3> kNormalizerNames{"squad", "nq", "triviaqa"};

std::string normalize_answer(std::string_view text, Normalizer normalizer = Normalizer::kSquad);

std::string remove_punctuation(std::string_view text);

/// Drops whole-word a, an and the from lower-case text, and collapses its whitespace.
std::string remove_articles(std::string_view text);

}  // namespace querist
