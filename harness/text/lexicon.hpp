#pragma once

#include <cstdint>
#include <string>

// The word lists behind the rule-based parts. Editing them changes scores, and so needs new revisions of
// the scripted user, the lexical judge and the baseline, and a new protocol for rule-built DOCCI.
namespace querist {

enum class WordRole : std::uint8_t {
  kContent,
  kFunction,  ///< the, of, is
  kNegator,   ///< not, without
  kFraming,   ///< mean, want, referring: they make a question but not its subject
};

/// A set of the bits in `topic`.
using Topics = std::uint32_t;

namespace topic {
constexpr Topics kColor = 1U << 0U;
constexpr Topics kNumber = 1U << 1U;
constexpr Topics kPosition = 1U << 2U;
constexpr Topics kMaterial = 1U << 3U;
constexpr Topics kShape = 1U << 4U;
constexpr Topics kSize = 1U << 5U;
constexpr Topics kTexture = 1U << 6U;
constexpr Topics kLighting = 1U << 7U;
constexpr Topics kCamera = 1U << 8U;
constexpr Topics kWriting = 1U << 9U;
constexpr Topics kWeather = 1U << 10U;
constexpr Topics kSetting = 1U << 11U;
constexpr Topics kTime = 1U << 12U;
constexpr Topics kVersion = 1U << 13U;
constexpr Topics kRegion = 1U << 14U;
constexpr Topics kPerson = 1U << 15U;
}  // namespace topic

struct Sense {
  WordRole role = WordRole::kContent;
  /// The topics that the word asks about: colour for "shade".
  Topics names = 0;
  /// The topics that it is a value of: colour for "red".
  Topics values = 0;
};

/// Returns the stem of a word, which must be case-folded already.
std::string stem_of(const std::string& word);

struct Lemma {
  std::string stem;
  Sense sense;
};

Lemma lemma_of(const std::string& word);

}  // namespace querist
