#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "metrics/text/token_list.hpp"

namespace querist {

enum class BleuTokenizer : std::uint8_t { k13a, kIntl, kZh, kChar, kNone };

/// sacreBLEU's names, in the order of the enumerators.
constexpr std::array<std::string_view, 5> kBleuTokenizerNames{"13a", "intl", "zh", "char", "none"};

TokenList bleu_tokens(std::string_view text, BleuTokenizer tokenizer);

}  // namespace querist
