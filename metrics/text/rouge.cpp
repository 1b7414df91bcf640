#include "metrics/text/rouge.hpp"

#include <fmt/format.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <unordered_map>

#include "metrics/text/ngrams.hpp"
#include "metrics/text/porter.hpp"

namespace querist {
namespace {

bool is_plain(char32_t letter) { return (letter >= 'a' && letter <= 'z') || is_ascii_digit(letter); }

bool is_all_plain(std::string_view token) {
  return std::ranges::all_of(token, [](char byte) { return is_plain(static_cast<unsigned char>(byte)); });
}

Strings ascii_tokens(std::string_view text) {
  std::string spaced = lower(text);
  std::ranges::replace_if(spaced, [](char byte) { return !is_plain(static_cast<unsigned char>(byte)); }, ' ');
  return split_words(spaced);
}

/// Han, kana, Thai and their like put no space between words.
bool is_unspaced(UChar32 letter) {
  const int line_break = u_getIntPropertyValue(letter, UCHAR_LINE_BREAK);
  return line_break == U_LB_IDEOGRAPHIC || line_break == U_LB_COMPLEX_CONTEXT ||
         line_break == U_LB_CONDITIONAL_JAPANESE_STARTER;
}

Strings unicode_tokens(std::string_view text) {
  Strings tokens;
  bool in_token = false;
  bool in_word = false;
  for (const char32_t letter : decode(nfkc_casefold(text))) {
    const std::uint32_t category = U_GET_GC_MASK(static_cast<UChar32>(letter));
    if ((category & U_GC_M_MASK) != 0 && in_token) {
      append(tokens.back(), letter);
      continue;
    }
    in_token = (category & (U_GC_L_MASK | U_GC_N_MASK | U_GC_SO_MASK)) != 0;
    const bool joins =
        in_token && (category & U_GC_SO_MASK) == 0 && !is_unspaced(static_cast<UChar32>(letter));
    if (in_token) {
      if (!joins || !in_word) {
        tokens.emplace_back();
      }
      append(tokens.back(), letter);
    }
    in_word = joins;
  }
  return tokens;
}

void advance_lcs_row(std::uint32_t token, const TokenIds& other, std::span<const std::uint32_t> above,
                     std::span<std::uint32_t> row) {
  for (std::size_t j = 1; j <= other.size(); ++j) {
    row[j] = token == other[j - 1] ? above[j - 1] + 1 : std::max(above[j], row[j - 1]);
  }
}

std::size_t lcs_length(const TokenIds& reference, const TokenIds& prediction) {
  std::vector<std::uint32_t> above(prediction.size() + 1);
  std::vector<std::uint32_t> row(prediction.size() + 1);
  for (const std::uint32_t token : reference) {
    advance_lcs_row(token, prediction, above, row);
    above.swap(row);
  }
  return above.back();
}

/// Marks one longest common subsequence in the reference. A tie steps back in the reference.
void mark_lcs(const TokenIds& reference, const TokenIds& prediction, std::vector<bool>& marked) {
  std::vector table(reference.size() + 1, std::vector<std::uint32_t>(prediction.size() + 1));
  for (std::size_t i = 0; i < reference.size(); ++i) {
    advance_lcs_row(reference[i], prediction, table[i], table[i + 1]);
  }
  for (std::size_t i = reference.size(), j = prediction.size(); i > 0 && j > 0;) {
    if (reference[i - 1] == prediction[j - 1]) {
      marked[--i] = true;
      --j;
    } else if (table[i][j - 1] > table[i - 1][j]) {
      --j;
    } else {
      --i;
    }
  }
}

std::vector<Strings> sentences(std::string_view text, const RougeOptions& options) {
  std::vector<Strings> result;
  for (const std::string& line : split(text, "\n")) {
    result.push_back(rouge_tokens(line, options));
  }
  return result;
}

double summary_lcs(const std::vector<Strings>& prediction, const std::vector<Strings>& reference) {
  Vocabulary vocabulary;
  std::vector<TokenIds> predicted;
  std::unordered_map<std::uint32_t, int> unused;
  std::size_t predicted_length = 0;
  for (const Strings& sentence : prediction) {
    for (const std::uint32_t token : predicted.emplace_back(vocabulary.ids(sentence))) {
      ++unused[token];
      ++predicted_length;
    }
  }
  std::size_t hits = 0;
  std::size_t expected_length = 0;
  for (const Strings& sentence : reference) {
    const TokenIds expected = vocabulary.ids(sentence);
    expected_length += expected.size();
    std::vector<bool> marked(expected.size());
    for (const TokenIds& candidate : predicted) {
      mark_lcs(expected, candidate, marked);
    }
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (marked[i] && unused[expected[i]]-- > 0) {
        ++hits;
      }
    }
  }
  return f_measure(hits, predicted_length, expected_length);
}

double rouge_pair(Rouge kind, std::string_view prediction, std::string_view reference,
                  const RougeOptions& options) {
  if (kind == Rouge::kLsum) {
    return summary_lcs(sentences(prediction, options), sentences(reference, options));
  }
  const Strings predicted = rouge_tokens(prediction, options);
  const Strings expected = rouge_tokens(reference, options);
  if (kind != Rouge::kL) {
    return ngram_f_measure(predicted, expected, kind == Rouge::k1 ? 1 : 2);
  }
  Vocabulary vocabulary;
  return f_measure(lcs_length(vocabulary.ids(expected), vocabulary.ids(predicted)), predicted.size(),
                   expected.size());
}

}  // namespace

Strings rouge_tokens(std::string_view text, const RougeOptions& options) {
  Strings tokens = options.unicode ? unicode_tokens(text) : ascii_tokens(text);
  for (std::string& token : tokens) {
    if (options.stem && token.size() > 3 && is_all_plain(token)) {
      token = porter_stem(token);
    }
  }
  return tokens;
}

double rouge(Rouge kind, std::string_view prediction, std::span<const std::string> references,
             const RougeOptions& options) {
  double best = 0;
  for (const std::string& reference : references) {
    best = std::max(best, rouge_pair(kind, prediction, reference, options));
  }
  return best;
}

bool rouge_drops_letters(std::string_view text) {
  return std::ranges::any_of(decode(text), [](char32_t letter) {
    return letter >= 0x80 &&
           (U_GET_GC_MASK(static_cast<UChar32>(letter)) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK)) != 0;
  });
}

std::string rouge_signature(const RougeOptions& options) {
  return fmt::format("tok:{}|stem:{}|refs:best|measure:f|version:0.1.2",
                     options.unicode ? "unicode" : "default", options.stem ? "yes" : "no");
}

}  // namespace querist
