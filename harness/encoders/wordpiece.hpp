#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "harness/encoders/tokens.hpp"

namespace querist::encoders {

/// The tokenizer of an uncased BERT. Text that spells a special token, such as "[SEP]", stays text.
class WordPiece {
 public:
  /// `vocabulary` has a piece on each line.
  explicit WordPiece(std::string_view vocabulary);

  /// Returns the tokens of "[CLS] text [SEP]". The text is cut so that there are at most `limit` tokens.
  [[nodiscard]] Tokens tokenize(std::string_view text, std::size_t limit) const;

 private:
  [[nodiscard]] Tokens split_word(std::u32string_view word) const;

  std::unordered_map<std::string, Token> tokens_;
};

}  // namespace querist::encoders
