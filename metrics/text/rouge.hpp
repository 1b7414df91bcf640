#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "metrics/text/token_list.hpp"

// ROUGE F-measures as rouge-score 0.1.2 computes them, for the suites and `querist score`.
//
//   const std::vector<std::string> references{"the cat sat on the mat"};
//   const double score = rouge(Rouge::kL, "the cat sat", references);
namespace querist {

enum class Rouge : std::uint8_t { k1, k2, kL, kLsum };

/// In the order of the enumerators.
constexpr std::array<std::string_view, 4> kRougeNames{"rouge1", "rouge2", "rougeL", "rougeLsum"};

struct RougeOptions {
  bool stem = false;
  /// Keeps the letters of every script, where rouge-score keeps only a-z and 0-9.
  bool unicode = false;
};

TokenList rouge_tokens(std::string_view text, const RougeOptions& options = {});

/// The best score over the references.
double rouge(Rouge kind, std::string_view prediction, std::span<const std::string> references,
             const RougeOptions& options = {});

/// ROUGE-1, ROUGE-2 and ROUGE-L for little more than the cost of one.
std::array<double, 3> rouge_1_2_l(std::string_view prediction, std::span<const std::string> references,
                                  const RougeOptions& options = {});

struct LetterCounts {
  std::size_t kept = 0;
  std::size_t dropped = 0;
};

/// Counts the letters of this text that rouge-score's tokenizer keeps (ASCII), and those that it drops.
LetterCounts rouge_letters(std::string_view text);

/// Whether rouge-score's tokenizer would lose a letter or digit of this text.
bool rouge_drops_letters(std::string_view text);

std::string rouge_signature(const RougeOptions& options);

}  // namespace querist
