#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <unordered_map>

#include "harness/encoders/tokens.hpp"

namespace querist::encoders {

struct ScoredPiece {
  std::string text;
  /// The logarithm of the piece's probability.
  double score;
};

/// The vocabulary of a tokenizer.json.
std::vector<ScoredPiece> read_scored_pieces(const std::filesystem::path& file);

/// DeBERTa's tokenizer, which splits each word into its most probable pieces. Text that spells a special
/// token, such as "[SEP]", stays text.
class Unigram {
 public:
  /// The first four pieces are [PAD], [CLS], [SEP] and [UNK].
  explicit Unigram(std::vector<ScoredPiece> pieces);
  Unigram(const Unigram&) = delete;
  Unigram& operator=(const Unigram&) = delete;

  /// Returns the tokens of "[CLS] first [SEP] second [SEP]", cut to `limit` in all. The longer text is cut
  /// first.
  [[nodiscard]] Tokens tokenize(std::string_view first, std::string_view second, std::size_t limit) const;

 private:
  [[nodiscard]] Tokens split_text(std::string_view text) const;
  [[nodiscard]] Tokens split_word(std::string_view word) const;

  std::vector<ScoredPiece> pieces_;
  /// The keys point into `pieces_`.
  std::unordered_map<std::string_view, Token> tokens_;
  /// No piece has more bytes than this, and so none has more characters.
  std::size_t longest_piece_ = 0;
  double unknown_score_ = 0;
};

}  // namespace querist::encoders
