#include "harness/encoders/wordpiece.hpp"

#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <utility>

#include "harness/encoders/old_unicode.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::encoders {
namespace {

bool is_dropped_by_bert(char32_t letter) {
  const bool is_spacing = letter == '\t' || letter == '\n' || letter == '\r';
  return letter == U'\uFFFD' ||
         (!is_spacing && has_old_category(letter, U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK));
}

bool is_ideograph_to_bert(char32_t letter) {
  constexpr std::array<std::pair<char32_t, char32_t>, 7> kBlocks{{{0x3400, 0x4DBF},
                                                                  {0x4E00, 0x9FFF},
                                                                  {0xF900, 0xFAFF},
                                                                  {0x20000, 0x2A6DF},
                                                                  {0x2A700, 0x2B81F},
                                                                  {0x2B920, 0x2CEAF},
                                                                  {0x2F800, 0x2FA1F}}};
  return std::ranges::any_of(
      kBlocks, [&](const auto& block) { return letter >= block.first && letter <= block.second; });
}

/// Drops control characters and accents, lowers the case, and puts spaces around ideographs.
std::u32string normalise_for_bert(std::string_view text) {
  std::u32string cleaned;
  for (const char32_t letter : decode(text)) {
    if (is_ideograph_to_bert(letter)) {
      cleaned += {U' ', letter, U' '};
    } else if (!is_dropped_by_bert(letter)) {
      cleaned += is_white_space(letter) ? U' ' : letter;
    }
  }
  std::u32string plain;
  for (const char32_t letter : decode(old_nfd(encode(cleaned)))) {
    if (!has_old_category(letter, U_GC_MN_MASK)) {
      plain += static_cast<char32_t>(u_tolower(static_cast<UChar32>(letter)));
    }
  }
  return plain;
}

/// Spaces part the words, and each punctuation mark is a word of its own.
std::vector<std::u32string> words_for_bert(std::string_view text) {
  std::vector<std::u32string> words;
  bool is_in_word = false;
  for (const char32_t letter : normalise_for_bert(text)) {
    const bool is_mark = is_ascii_punctuation(letter) || has_old_category(letter, U_GC_P_MASK);
    if (letter != ' ') {
      if (is_mark || !is_in_word) {
        words.emplace_back();
      }
      words.back() += letter;
    }
    is_in_word = letter != ' ' && !is_mark;
  }
  return words;
}

}  // namespace

WordPiece::WordPiece(std::string_view vocabulary) {
  Token token = 0;
  for (std::string& piece : split(vocabulary, "\n")) {
    tokens_.emplace(std::move(piece), token++);
  }
}

Tokens WordPiece::tokenize(std::string_view text, std::size_t limit) const {
  Tokens tokens{tokens_.at("[CLS]")};
  for (const std::u32string& word : words_for_bert(text)) {
    if (tokens.size() < limit) {
      std::ranges::copy(split_word(word), std::back_inserter(tokens));
    }
  }
  tokens.resize(std::min(tokens.size(), limit - 1));
  tokens.push_back(tokens_.at("[SEP]"));
  return tokens;
}

/// Takes the longest known piece again and again. A word that cannot be spelt so is unknown as a whole.
Tokens WordPiece::split_word(std::u32string_view word) const {
  constexpr std::size_t kLongestWord = 100;
  if (word.size() > kLongestWord) {
    return {tokens_.at("[UNK]")};
  }
  Tokens pieces;
  for (std::size_t length = word.size(); length > 0;) {
    const auto found = tokens_.find((pieces.empty() ? "" : "##") + encode(word.substr(0, length)));
    if (found == tokens_.end()) {
      --length;
    } else {
      pieces.push_back(found->second);
      word.remove_prefix(length);
      length = word.size();
    }
  }
  return word.empty() ? pieces : Tokens{tokens_.at("[UNK]")};
}

}  // namespace querist::encoders
