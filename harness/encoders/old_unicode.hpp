#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Unicode as the tokenizers of transformers know it. Their tables are older than ICU's: the categories are
// those of Unicode 8, and the normal forms those of Unicode 9. Newer characters pass through them unchanged.
namespace querist::encoders {

/// Whether the general category is among `mask`, which is made of ICU's U_GC_*_MASK.
bool has_old_category(char32_t letter, std::uint32_t mask);

/// The property White_Space, which differs from Python's `isspace`.
bool is_white_space(char32_t letter);

std::string old_nfc(std::string_view text);
std::string old_nfd(std::string_view text);

}  // namespace querist::encoders
