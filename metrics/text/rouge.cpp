#include "metrics/text/rouge.hpp"

#include <fmt/format.h>
#include <unicode/uchar.h>

#include <algorithm>

#include "metrics/text/bytes.hpp"
#include "metrics/text/lcs.hpp"
#include "metrics/text/ngrams.hpp"
#include "metrics/text/porter.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

bool is_plain(char32_t letter) { return (letter >= 'a' && letter <= 'z') || is_ascii_digit(letter); }

bool is_all_plain(std::string_view token) {
  return std::ranges::all_of(token, [](char byte) { return is_plain(static_cast<unsigned char>(byte)); });
}

TokenList ascii_tokens(std::string_view text) {
  // A few other letters, such as the kelvin sign, have an ASCII one as their lower case.
  std::string padded = is_ascii(text) ? TokenList::padded(text) : TokenList::padded(lower(text));
  std::vector<ByteRole> roles(padded.size());
  for (std::size_t at = 0; at < padded.size(); at += sizeof(Bytes)) {
    Bytes bytes = load_bytes(&padded[at]);
    bytes += within(bytes, 'A', 'Z') & ('a' - 'A');
    store_bytes(&padded[at], bytes);
    store_bytes(&roles[at], -(within(bytes, 'a', 'z') | within(bytes, '0', '9')));
  }
  return {std::move(padded), roles};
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

/// A text's tokens, and where each of its lines ends among them.
struct Lines {
  TokenList tokens;
  std::vector<std::size_t> ends;

  [[nodiscard]] LcsFinder::Ids line(const TokenIds& ids, std::size_t at) const {
    return LcsFinder::Ids(ids).first(ends[at]).subspan(at == 0 ? 0 : ends[at - 1]);
  }
};

Lines lines_of(std::string_view text, const RougeOptions& options) {
  Strings tokens;
  std::vector<std::size_t> ends;
  for (const std::string& line : split(text, "\n")) {
    if (const Strings own = rouge_tokens(line, options).strings(); !own.empty()) {
      tokens.insert(tokens.end(), own.begin(), own.end());
      ends.push_back(tokens.size());
    }
  }
  return {.tokens = TokenList(tokens), .ends = std::move(ends)};
}

double summary_lcs(const Lines& prediction, const Lines& reference) {
  const NumberedTokens tokens = number_tokens(prediction.tokens, {&reference.tokens, 1});
  std::vector<int> unused(tokens.predicted.size() + 1);
  for (const std::uint32_t token : tokens.predicted) {
    ++unused[token];
  }
  LcsFinder finder(tokens.predicted.size());
  std::size_t hits = 0;
  for (std::size_t line = 0; line < reference.ends.size(); ++line) {
    const LcsFinder::Ids expected = reference.line(tokens.expected.front(), line);
    std::vector<bool> marked(expected.size());
    for (std::size_t candidate = 0; candidate < prediction.ends.size(); ++candidate) {
      finder.mark(expected, prediction.line(tokens.predicted, candidate), marked);
    }
    for (std::size_t at = 0; at < expected.size(); ++at) {
      hits += marked[at] && unused[expected[at]]-- > 0 ? 1U : 0U;
    }
  }
  return f_measure(hits, prediction.tokens.size(), reference.tokens.size());
}

/// Returns the best ROUGE-1, ROUGE-2 and ROUGE-L. ROUGE-L's cost is quadratic, so it stays 0 unless
/// `with_lcs`.
std::array<double, 3> best_overlaps(std::string_view prediction, std::span<const std::string> references,
                                    const RougeOptions& options, bool with_lcs) {
  const TokenList predicted = rouge_tokens(prediction, options);
  std::array<double, 3> best{};
  for (const std::string& reference : references) {
    const TokenList expected = rouge_tokens(reference, options);
    const NumberedTokens tokens = number_tokens(predicted, {&expected, 1});
    const auto matches = ngram_matches(tokens, 2);
    const std::size_t common =
        with_lcs ? LcsFinder(predicted.size()).length(tokens.expected.front(), tokens.predicted) : 0;
    best = {std::max(best[0], f_measure(matches[0], predicted.size(), expected.size())),
            std::max(best[1], f_measure(matches[1], ngram_count(predicted.size(), 2),
                                        ngram_count(expected.size(), 2))),
            std::max(best[2], f_measure(common, predicted.size(), expected.size()))};
  }
  return best;
}

}  // namespace

TokenList rouge_tokens(std::string_view text, const RougeOptions& options) {
  // On ASCII the two tokenizers agree, and this one is much the quicker.
  if (!options.stem && (!options.unicode || is_ascii(text))) {
    return ascii_tokens(text);
  }
  Strings tokens = options.unicode ? unicode_tokens(text) : ascii_tokens(text).strings();
  for (std::string& token : tokens) {
    if (options.stem && token.size() > 3 && is_all_plain(token)) {
      token = porter_stem(token);
    }
  }
  return TokenList(tokens);
}

double rouge(Rouge kind, std::string_view prediction, std::span<const std::string> references,
             const RougeOptions& options) {
  if (kind != Rouge::kLsum) {
    return best_overlaps(prediction, references, options, kind == Rouge::kL)
        .at(static_cast<std::size_t>(kind));
  }
  const Lines predicted = lines_of(prediction, options);
  double best = 0;
  for (const std::string& reference : references) {
    best = std::max(best, summary_lcs(predicted, lines_of(reference, options)));
  }
  return best;
}

std::array<double, 3> rouge_1_2_l(std::string_view prediction, std::span<const std::string> references,
                                  const RougeOptions& options) {
  return best_overlaps(prediction, references, options, true);
}

LetterCounts rouge_letters(std::string_view text) {
  // Most texts are ASCII, and decoding them all would take half as long as scoring them.
  if (is_ascii(text)) {
    const auto is_letter = [](char byte) { return static_cast<unsigned char>((byte | 0x20) - 'a') < 26; };
    return {.kept = static_cast<std::size_t>(std::ranges::count_if(text, is_letter))};
  }
  LetterCounts counts;
  for (const char32_t letter : decode(text)) {
    if ((U_GET_GC_MASK(static_cast<UChar32>(letter)) & (U_GC_L_MASK | U_GC_M_MASK)) != 0) {
      ++(letter < 0x80 ? counts.kept : counts.dropped);
    }
  }
  return counts;
}

bool rouge_drops_letters(std::string_view text) {
  return !is_ascii(text) && std::ranges::any_of(decode(text), [](char32_t letter) {
    return letter >= 0x80 &&
           (U_GET_GC_MASK(static_cast<UChar32>(letter)) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK)) != 0;
  });
}

std::string rouge_signature(const RougeOptions& options) {
  return fmt::format("tok:{}|stem:{}|refs:best|measure:f|version:0.1.2",
                     options.unicode ? "unicode" : "default", options.stem ? "yes" : "no");
}

}  // namespace querist
