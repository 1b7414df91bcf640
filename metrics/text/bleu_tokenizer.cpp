#include "metrics/text/bleu_tokenizer.hpp"

#include <unicode/uchar.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "metrics/text/bytes.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

using Test = bool (*)(char32_t);

std::u32string isolate(const std::u32string& text, Test wanted) {
  std::u32string result;
  for (const char32_t letter : text) {
    if (wanted(letter)) {
      result += {U' ', letter, U' '};
    } else {
      result += letter;
    }
  }
  return result;
}

enum class Pad : std::uint8_t { kFirst, kSecond };

/// Puts spaces around one letter of each matching pair. Pairs do not overlap, as in `re.sub`.
std::u32string split_pairs(const std::u32string& text, Test first, Test second, Pad pad) {
  std::u32string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i + 1 == text.size() || !first(text[i]) || !second(text[i + 1])) {
      result += text[i];
      continue;
    }
    if (pad == Pad::kFirst) {
      result += {U' ', text[i], U' ', text[i + 1]};
    } else {
      result += {text[i], U' ', text[i + 1], U' '};
    }
    ++i;
  }
  return result;
}

bool is_not_digit(char32_t letter) { return !is_ascii_digit(letter); }
bool is_period_or_comma(char32_t letter) { return letter == '.' || letter == ','; }
bool is_hyphen(char32_t letter) { return letter == '-'; }
bool always_splits(char32_t letter) {
  return is_ascii_punctuation(letter) && letter != '\'' && !is_hyphen(letter) && !is_period_or_comma(letter);
}

std::u32string split_ascii_punctuation(std::u32string text) {
  text = isolate(text, always_splits);
  text = split_pairs(text, is_not_digit, is_period_or_comma, Pad::kSecond);
  text = split_pairs(text, is_period_or_comma, is_not_digit, Pad::kFirst);
  return split_pairs(text, is_ascii_digit, is_hyphen, Pad::kSecond);
}

TokenList words_of(std::u32string_view text) { return TokenList(split_words(encode(text))); }

/// `split_ascii_punctuation` without a branch, for padded text whose spaces are ASCII. False for the one case
/// that a byte's neighbours do not settle: "..5", where the pairs overlap.
bool assign_13a_roles(std::string_view text, std::span<ByteRole> roles) {
  Bytes overlaps{};
  for (std::size_t at = 1; at + sizeof(Bytes) < text.size(); at += sizeof(Bytes)) {
    const Bytes before = load_bytes(&text[at - 1]);
    const Bytes bytes = load_bytes(&text[at]);
    const Bytes after_digit = within(before, '0', '9');
    const Bytes before_digit = within(load_bytes(&text[at + 1]), '0', '9');
    const Bytes marks = (bytes == '.') | (bytes == ',');
    const Bytes gaps = within(bytes, '\t', '\r') | within(bytes, '\x1C', ' ');
    const Bytes wholes = within(bytes, '!', '&') | within(bytes, '(', '+') | (bytes == '/') |
                         within(bytes, ':', '@') | within(bytes, '[', '`') | within(bytes, '{', '~') |
                         (marks & ~(after_digit & before_digit)) | ((bytes == '-') & after_digit);
    overlaps |= marks & before_digit & ((before == '.') | (before == ','));
    store_bytes(&roles[at], 1 + gaps - wholes);
  }
  return std::bit_cast<std::array<std::uint64_t, 2>>(overlaps) == std::array<std::uint64_t, 2>{};
}

TokenList tokens_13a(std::string_view original) {
  const bool ends_plainly = !original.empty() && original.back() > ' ' && original.back() <= '~';
  std::string text = ends_plainly ? TokenList::padded(original) : TokenList::padded(trim_end(original));
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kRewrites{{{"<skipped>", ""},
                                                                                    {"-\n", ""},
                                                                                    {"\n", " "},
                                                                                    {"&quot;", "\""},
                                                                                    {"&amp;", "&"},
                                                                                    {"&lt;", "<"},
                                                                                    {"&gt;", ">"}}};
  for (const auto& [from, to] : kRewrites) {
    if (contains(text, from)) {
      text = TokenList::padded(replace_all(text, from, to));
    }
  }
  if (!is_ascii(text)) {
    std::u32string letters = decode(text);
    std::ranges::replace_if(
        letters, [](char32_t letter) { return letter >= 0x80 && is_space(letter); }, U' ');
    text = TokenList::padded(encode(letters));
  }
  std::vector<ByteRole> roles(text.size());
  if (!assign_13a_roles(text, roles)) {
    return words_of(split_ascii_punctuation(decode(text)));
  }
  return {std::move(text), roles};
}

bool in_category(char32_t letter, std::uint32_t mask) {
  return (U_GET_GC_MASK(static_cast<UChar32>(letter)) & mask) != 0;
}
bool is_not_number(char32_t letter) { return !in_category(letter, U_GC_N_MASK); }
bool is_punctuation(char32_t letter) { return in_category(letter, U_GC_P_MASK); }
bool is_symbol(char32_t letter) { return in_category(letter, U_GC_S_MASK); }

std::u32string split_international(std::u32string text) {
  text = split_pairs(text, is_not_number, is_punctuation, Pad::kSecond);
  text = split_pairs(text, is_punctuation, is_not_number, Pad::kFirst);
  return isolate(text, is_symbol);
}

bool is_chinese(char32_t letter) {
  // U+2001..U+2A6D is sacreBLEU's mis-escaped U+20000..U+2A6D6. Published scores depend on it.
  constexpr std::array<std::pair<char32_t, char32_t>, 12> kRanges{{{0x2001, 0x2A6D},
                                                                   {0x2E80, 0x2FDF},
                                                                   {0x2FF0, 0x303F},
                                                                   {0x3100, 0x312F},
                                                                   {0x31A0, 0x31EF},
                                                                   {0x3200, 0x4DB5},
                                                                   {0x4E00, 0x9FBB},
                                                                   {0xF900, 0xFA2D},
                                                                   {0xFA30, 0xFA6A},
                                                                   {0xFA70, 0xFAD9},
                                                                   {0xFE10, 0xFE1F},
                                                                   {0xFE30, 0xFE4F}}};
  const bool full_width = letter >= 0xFF00 && letter <= 0xFFEF;
  return full_width || std::ranges::any_of(kRanges, [letter](const auto& range) {
           return letter >= range.first && letter <= range.second;
         });
}

}  // namespace

TokenList bleu_tokens(std::string_view text, BleuTokenizer tokenizer) {
  switch (tokenizer) {
    case BleuTokenizer::k13a:
      return tokens_13a(text);
    case BleuTokenizer::kIntl:
      return words_of(split_international(decode(trim_end(text))));
    case BleuTokenizer::kZh:
      return words_of(split_ascii_punctuation(isolate(decode(trim(text)), is_chinese)));
    case BleuTokenizer::kChar:
      return words_of(isolate(decode(text), [](char32_t) { return true; }));
    case BleuTokenizer::kNone:
      break;
  }
  return TokenList(split_words(text));
}

}  // namespace querist
