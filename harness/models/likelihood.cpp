#include "harness/models/likelihood.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "harness/io/json.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::models {
namespace {

constexpr const char* kAdvice = "Information gain needs a server that echoes a prompt's, such as vLLM";

struct ScoredText {
  Strings tokens;
  /// The first token has none, and gets 0.
  std::vector<double> log_probabilities;

  [[nodiscard]] double sum_from(std::size_t first) const {
    return std::accumulate(log_probabilities.begin() + static_cast<std::ptrdiff_t>(first),
                           log_probabilities.end(), 0.0);
  }
};

/// None unless every token of the prompt has a real value.
std::optional<ScoredText> parse_echo(const std::string& body) {
  constexpr double kPlaceholder = -9999;
  try {
    const Json root = Json::parse({.text = body});
    const std::vector<Json> choices = root["choices"].items();
    if (choices.empty()) {
      return std::nullopt;
    }
    ScoredText text{.tokens = choices.front()["logprobs"]["tokens"].texts()};
    const std::vector<Json> values = choices.front()["logprobs"]["token_logprobs"].items();
    const std::int64_t echoed = std::ssize(values) - root["usage"]["completion_tokens"].integer();
    // Some servers count a start token that they do not echo.
    const std::int64_t unechoed = root["usage"]["prompt_tokens"].integer() - echoed;
    if (values.size() != text.tokens.size() || echoed < 2 || echoed > std::ssize(values) || unechoed < 0 ||
        unechoed > 1) {
      return std::nullopt;
    }
    text.tokens.resize(static_cast<std::size_t>(echoed));
    for (std::size_t at = 0; at < text.tokens.size(); ++at) {
      text.log_probabilities.push_back(at == 0 ? 0 : values[at].number());
    }
    const auto [least, most] = std::ranges::minmax(text.log_probabilities);
    return least > kPlaceholder && least < 0 && most < 1e-3 ? std::optional(text) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Tokens may spell other letters in their own way, but must hold every ASCII letter and digit of the text.
bool is_whole(const ScoredText& scored, const std::string& text) {
  const std::string echoed = join(scored.tokens, "");
  std::size_t next = 0;
  return std::ranges::all_of(text, [&](char letter) {
    if (letter < '0' || letter > 'z' || is_ascii_punctuation(static_cast<char32_t>(letter))) {
      return true;
    }
    next = echoed.find(letter, next);
    return next++ != std::string::npos;
  });
}

CachePolicy echo_cache_policy(const std::string& body, const std::string& text) {
  if (!Json::try_parse(body)) {
    return CachePolicy::kBroken;
  }
  const std::optional<ScoredText> scored = parse_echo(body);
  return scored && is_whole(*scored, text) ? CachePolicy::kEveryRun : CachePolicy::kUnusable;
}

std::optional<ScoredText> echo(Model& model, const std::string& text) {
  // Several servers take a cap of 0 to mean none.
  const std::optional<std::string> body =
      model.call({.route = "/completions",
                  .cache_policy = [&](const std::string& reply) { return echo_cache_policy(reply, text); },
                  .input = text},
                 {{"prompt", text}, {"echo", true}, {"logprobs", 1}, {"max_tokens", 1}, {"temperature", 0}});
  std::optional<ScoredText> scored = body ? parse_echo(*body) : std::nullopt;
  if (body && !scored) {
    throw InputError(
        fmt::format("the reference's server gives no log-probabilities for a prompt's tokens. {}", kAdvice));
  }
  if (scored && !is_whole(*scored, text)) {
    throw Outage("the reference's server cut a prompt short; raise its context length");
  }
  return scored;
}

}  // namespace

// Tokens may merge at the join, so the two texts are compared from the first token in which they differ.
Likelihood log_likelihood(Model& model, const std::string& context, const std::string& continuation) {
  const std::optional<ScoredText> start = echo(model, context);
  const std::optional<ScoredText> whole = echo(model, context + continuation);
  if (!start || !whole) {
    return {};
  }
  const auto shared = static_cast<std::size_t>(std::ranges::mismatch(start->tokens, whole->tokens).in1 -
                                               start->tokens.begin());
  if (shared == 0 || shared == whole->tokens.size()) {
    throw Outage("the reference's server gives the answer no tokens of its own");
  }
  return {.log_probability = whole->sum_from(shared) - start->sum_from(shared),
          .tokens = whole->tokens.size() - shared};
}

// Any trained model can go on with a cycle. Values that are shifted by a token make it look impossible.
void check_likelihoods(Model& model) {
  constexpr double kLeastForEachToken = -2;
  if (model.is_checkpoint()) {
    return;
  }
  const std::string cycle = " red green blue";
  const Likelihood next = log_likelihood(model, "Colors:" + cycle + cycle + cycle + cycle + cycle, cycle);
  if (next.log_probability < kLeastForEachToken * static_cast<double>(next.tokens)) {
    throw InputError(
        fmt::format("the reference finds the sixth round of a cycle of three words unlikely (log-probability "
                    "{:.1f}), so its "
                    "server's values do not belong to their tokens. {}",
                    next.log_probability, kAdvice));
  }
}

}  // namespace querist::models
