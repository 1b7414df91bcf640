#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "metrics/text/unicode.hpp"

// The scorer that TAT-QA and PACIFIC share.
namespace querist::tatqa {

struct Answer {
  Strings spans;
  std::string scale;
  /// The spans were JSON numbers, which sort by value and not as text.
  bool numeric = false;
};

struct Score {
  double em = 0;
  double f1 = 0;

  friend auto operator<=>(const Score&, const Score&) = default;
};

/// Returns the official exact match and F1. `computed` marks arithmetic and count questions, whose F1 is
/// their exact match.
Score score(const Answer& prediction, const Answer& gold, bool computed);

/// The official scorer's last step alone, on plain strings. ACT reports this as "DROP F1".
Score compare_strings(std::string_view prediction, std::string_view gold);

}  // namespace querist::tatqa
