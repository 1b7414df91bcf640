#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "harness/io/document.hpp"
#include "policies/neural/text/splitter.hpp"
#include "policies/neural/text/tokens.hpp"

namespace querist::neural {

/// Byte-level BPE, from a tokenizer.json. Safe from many threads.
class Tokenizer {
 public:
  explicit Tokenizer(const Document& file);

  [[nodiscard]] Tokens encode(std::string_view text) const;
  /// Encodes plain text, after the file's start token if it has one. A special token that the text spells
  /// stays text.
  [[nodiscard]] Tokens encode_from_start(std::string_view text) const;
  /// Escapes the special tokens that the text spells, so that `encode` treats them as ordinary text.
  [[nodiscard]] std::string escape_special_tokens(std::string text) const;

  /// Leaves out special tokens, and replaces ill-formed UTF-8 by U+FFFD.
  [[nodiscard]] std::string decode(std::span<const Token> tokens) const;
  /// Returns the token's bytes. They are empty for an id beyond the vocabulary, with which some models are
  /// padded.
  [[nodiscard]] std::string_view bytes_of(Token token) const;
  [[nodiscard]] std::optional<Token> find_added(std::string_view text) const;
  [[nodiscard]] Token size() const { return std::ssize(spellings_); }

 private:
  struct Spelling {
    std::string bytes;
    bool is_special = false;
  };
  struct Merge {
    std::size_t rank;
    Token result;
  };

  Token enter(const Json& id, Spelling spelling);
  void read_merges(const Json& merges);
  void read_start(const Json& processor);
  void add_plain(std::string_view text, Tokens& tokens) const;
  void add_word(const std::string& word, Tokens& tokens) const;

  Splitter split_;
  std::vector<Spelling> spellings_;
  std::unordered_map<std::string, Token> by_bytes_;
  /// The merge of each pair of tokens. The two tokens are packed into one key.
  std::unordered_map<Token, Merge> merges_;
  /// The file's added tokens, grouped by their first byte, with the longest first.
  std::array<Tokens, 256> added_;
  Tokens start_;
  bool prefers_whole_words_ = false;
};

}  // namespace querist::neural
