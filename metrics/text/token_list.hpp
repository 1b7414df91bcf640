#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace querist {

/// What a byte is to a tokenizer.
enum class ByteRole : std::uint8_t { kGap = 0, kWordPart = 1, kWholeToken = 2 };

/// A list of tokens, stored as ranges of one text, which spares a string for each.
class TokenList {
 public:
  /// Returns the text with one space before it, and enough spaces after it to be read in whole vectors.
  static std::string padded(std::string_view text);

  /// `roles` has an entry for each byte of the padded text.
  TokenList(std::string padded_text, std::span<const ByteRole> roles);
  explicit TokenList(std::span<const std::string> tokens);

  [[nodiscard]] std::size_t size() const { return starts_.size(); }
  /// Returns a token. It is safe to read eight bytes past its end.
  std::string_view operator[](std::size_t at) const {
    return {text_.data() + starts_[at], ends_[at] - starts_[at]};
  }
  [[nodiscard]] std::vector<std::string> strings() const;

 private:
  std::string text_;
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> ends_;
};

}  // namespace querist
