#include "harness/encoders/unigram.hpp"

#include <simdjson.h>

#include <algorithm>
#include <limits>

#include "harness/core/errors.hpp"
#include "harness/encoders/old_unicode.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::encoders {
namespace {

constexpr Token kStartToken = 1;
constexpr Token kSeparatorToken = 2;
constexpr Token kUnknownToken = 3;

/// In the vocabulary, this character stands for the space before a word.
constexpr std::string_view kWordMark = "\u2581";

/// Makes one space of each tab, line break and run of white space, and drops the white space at the end.
std::string collapse_white_space(std::string_view text) {
  const std::u32string letters = decode(text);
  std::string collapsed;
  for (auto at = letters.begin(); at != letters.end();) {
    const auto end = std::find_if_not(at, letters.end(), is_white_space);
    if (end == letters.end()) {
      break;
    }
    const bool becomes_space = end - at > 1 || *at == '\t' || *at == '\n' || *at == '\r';
    append(collapsed, becomes_space ? U' ' : *at);
    at = std::max(end, at + 1);
  }
  return collapsed;
}

/// Where each character of UTF-8 starts, and where the last one ends.
std::vector<std::size_t> character_boundaries(std::string_view text) {
  std::vector<std::size_t> boundaries;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if ((static_cast<unsigned char>(text[at]) & 0xC0U) != 0x80U) {
      boundaries.push_back(at);
    }
  }
  boundaries.push_back(text.size());
  return boundaries;
}

/// The shorter text keeps up to half of the room, and the longer one has the rest.
void cut_longest_first(Tokens& first, Tokens& second, std::size_t room) {
  Tokens& shorter = first.size() <= second.size() ? first : second;
  Tokens& longer = first.size() <= second.size() ? second : first;
  shorter.resize(std::min(shorter.size(), room / 2));
  longer.resize(std::min(longer.size(), room - shorter.size()));
}

}  // namespace

std::vector<ScoredPiece> read_scored_pieces(const std::filesystem::path& file) {
  // The file has 128,000 pieces, which the project's own Json reads too slowly for the start of every run.
  try {
    simdjson::dom::parser parser;
    std::vector<ScoredPiece> pieces;
    for (const simdjson::dom::element piece : parser.load(file.string())["model"]["vocab"].get_array()) {
      pieces.push_back({std::string(piece.at(0).get_string().value()), piece.at(1).get_double().value()});
    }
    return pieces;
  } catch (const simdjson::simdjson_error& error) {
    throw InputError(file.string() + ": cannot read its vocabulary: " + error.what());
  }
}

Unigram::Unigram(std::vector<ScoredPiece> pieces) : pieces_(std::move(pieces)) {
  constexpr double kUnknownPenalty = 10;
  tokens_.reserve(pieces_.size());
  for (Token token = kUnknownToken + 1; token < pieces_.size(); ++token) {
    const ScoredPiece& piece = pieces_[token];
    tokens_.emplace(piece.text, token);
    longest_piece_ = std::max(longest_piece_, piece.text.size());
    unknown_score_ = std::min(unknown_score_, piece.score - kUnknownPenalty);
  }
}

Tokens Unigram::tokenize(std::string_view first, std::string_view second, std::size_t limit) const {
  constexpr std::size_t kSpecialTokens = 3;
  Tokens tokens = split_text(first);
  Tokens rest = split_text(second);
  cut_longest_first(tokens, rest, limit - kSpecialTokens);
  tokens.insert(tokens.begin(), kStartToken);
  tokens.push_back(kSeparatorToken);
  tokens.insert(tokens.end(), rest.begin(), rest.end());
  tokens.push_back(kSeparatorToken);
  return tokens;
}

Tokens Unigram::split_text(std::string_view text) const {
  std::string marked = replace_all(old_nfc(collapse_white_space(text)), " ", kWordMark);
  if (!marked.empty() && !marked.starts_with(kWordMark)) {
    marked.insert(0, kWordMark);
  }
  Tokens tokens;
  for (std::string_view rest = marked; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(kWordMark, 1));
    std::ranges::copy(split_word(word), std::back_inserter(tokens));
    rest.remove_prefix(word.size());
  }
  return tokens;
}

/// This is Viterbi's algorithm. Of equally good splits, the one with the longest last piece wins.
Tokens Unigram::split_word(std::string_view word) const {
  /// The best split of the word's first characters, and the last piece of that split.
  struct Split {
    double score = -std::numeric_limits<double>::infinity();
    std::size_t start = 0;
    Token token = 0;
  };
  const std::vector<std::size_t> boundaries = character_boundaries(word);
  const std::size_t length = boundaries.size() - 1;
  std::vector<Split> best(length + 1);
  best[0].score = 0;
  for (std::size_t start = 0; start < length; ++start) {
    for (std::size_t end = start + 1; end <= std::min(length, start + longest_piece_); ++end) {
      const auto found = tokens_.find(word.substr(boundaries[start], boundaries[end] - boundaries[start]));
      const bool is_known = found != tokens_.end();
      const double score = best[start].score + (is_known ? pieces_[found->second].score : unknown_score_);
      if ((is_known || end == start + 1) && score > best[end].score) {
        best[end] = {score, start, is_known ? found->second : kUnknownToken};
      }
    }
  }
  Tokens tokens;
  for (std::size_t end = length; end > 0; end = best[end].start) {
    // A run of unknown characters makes one token.
    if (best[end].token != kUnknownToken || tokens.empty() || tokens.back() != kUnknownToken) {
      tokens.push_back(best[end].token);
    }
  }
  std::ranges::reverse(tokens);
  return tokens;
}

}  // namespace querist::encoders
