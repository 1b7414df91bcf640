#include "harness/models/cut_prompts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "metrics/text/unicode.hpp"

namespace querist::models {
namespace {

constexpr double kSmallestContext = 128;

/// A cut prompt counts as about a context's length, and those are round numbers. English has about four bytes
/// to a token.
bool is_doubtful(const std::string& prompt, double tokens) {
  constexpr double kUsualContextStep = 512;
  constexpr double kSlack = 8;
  constexpr double kMostBytesInToken = 5;
  const bool is_round = std::abs(std::remainder(tokens, kUsualContextStep)) <= kSlack;
  const bool is_low = static_cast<double>(prompt.size()) > kMostBytesInToken * tokens;
  return has_more_words_than_tokens(prompt, tokens) ||
         (tokens >= kUsualContextStep - kSlack && (is_round || is_low));
}

std::string new_first_words() { return fmt::format("{:09} ", std::random_device()() % 1'000'000'000); }

}  // namespace

bool has_more_words_than_tokens(const std::string& prompt, double tokens) {
  return tokens >= kSmallestContext && tokens < static_cast<double>(split_words(prompt).size());
}

bool CutPromptCheck::was_cut(const std::string& prompt, double tokens, const Recount& recount) {
  constexpr std::size_t kPaddingWords = 200;
  const bool needs_recount = is_doubtful(prompt, tokens);
  const std::scoped_lock guard(mutex_);
  if (tokens == cut_at_ && (needs_recount || prompt.size() > longest_whole_)) {
    return true;
  }
  if (!needs_recount || (prompt.size() <= longest_whole_ && tokens <= most_whole_tokens_ && !cut_at_)) {
    return false;
  }
  const std::optional<double> plain = recount(new_first_words());
  const std::optional<double> padded =
      plain ? recount(new_first_words() + join(Strings(kPaddingWords, "the "), "")) : std::nullopt;
  if (padded && std::abs(*padded - *plain) < kPaddingWords / 8.0) {
    cut_at_ = tokens;
    return true;
  }
  longest_whole_ = std::max(longest_whole_, prompt.size());
  most_whole_tokens_ = std::max(most_whole_tokens_, plain.value_or(tokens));
  return false;
}

}  // namespace querist::models
