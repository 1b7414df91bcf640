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
  /// A plain text, behind the file's start token if it has one. A special token that it spells out stays
  /// text.
  [[nodiscard]] Tokens encode_from_start(std::string_view text) const;
  /// Marks the text so that `encode` spells out any special token in it, as the text that it is.
  [[nodiscard]] std::string defused(std::string text) const;

  /// Leaves out special tokens, and replaces broken letters.
  [[nodiscard]] std::string decode(std::span<const Token> tokens) const;
  /// Empty for a token beyond the vocabulary, which pads some models.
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
  /// By the two tokens, one in each half of the key.
  std::unordered_map<Token, Merge> merges_;
  /// By their first byte, the longest first.
  std::array<Tokens, 256> added_;
  Tokens start_;
  bool prefers_whole_words_ = false;
};

}  // namespace querist::neural
