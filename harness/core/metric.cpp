#include "harness/core/metric.hpp"

#include <limits>

#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {

MetricTraits traits_of(std::string_view name) {
  constexpr double kEndless = std::numeric_limits<double>::infinity();
  if (is_one_of(name, "questions repeated_questions")) {
    return {.higher_is_better = false, .most = kEndless, .margin = 0.1};
  }
  if (name.ends_with("words")) {
    return {.higher_is_better = false, .most = kEndless, .margin = 1};
  }
  if (contains(name, "bleu")) {
    return {.most = 100, .margin = 1};
  }
  if (name.starts_with("information_gain")) {
    return {.least = -kEndless, .most = kEndless, .margin = 0.1};
  }
  if (name.starts_with("similarity_gain")) {
    return {.least = -2, .most = 2};
  }
  return {.higher_is_better = name != "ask_fpr", .least = name == "utility" ? -kEndless : 0};
}

}  // namespace querist
