#include "metrics/text/token_list.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "metrics/vectorised.hpp"

namespace querist {
namespace {

constexpr std::size_t kBlock = 64;
constexpr std::size_t kSlack = 32;

std::uint32_t as_position(std::size_t at) {
  if (at > std::numeric_limits<std::uint32_t>::max()) {
    throw std::length_error("a text of over 4 GiB cannot be scored");
  }
  return static_cast<std::uint32_t>(at);
}

/// Returns a mask over 64 roles, whose bit i is set if role i has this flag.
inline std::uint64_t bits_of(const ByteRole* roles, ByteRole flag) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < kBlock; at += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, roles + at, sizeof(eight));
    // The product gathers each byte's lowest bit in the top byte.
    bits |= (((eight / static_cast<unsigned>(flag)) & 0x0101010101010101U) * 0x0102040810204080U >> 56U)
            << at;
  }
  return bits;
}

/// Writes the position of each set bit after the first `count` entries of `positions`, and returns the new
/// count. Making room once for a block spares a check for each bit.
inline std::size_t add_positions(std::uint64_t bits, std::size_t first, std::vector<std::uint32_t>& positions,
                                 std::size_t count) {
  if (positions.size() < count + kBlock) {
    positions.resize(2 * (count + kBlock));
  }
  std::uint32_t* const room = positions.data();
  for (; bits != 0; bits &= bits - 1) {
    room[count++] = static_cast<std::uint32_t>(first) + static_cast<std::uint32_t>(std::countr_zero(bits));
  }
  return count;
}

/// Working on bit masks avoids a mispredicted branch at each word's end.
QUERIST_VECTORISED void find_tokens(std::span<const ByteRole> roles, std::vector<std::uint32_t>& starts,
                                    std::vector<std::uint32_t>& ends) {
  std::size_t started = 0;
  std::size_t ended = 0;
  std::uint64_t last_part = 0;
  std::uint64_t last_whole = 0;
  for (std::size_t first = 0; first < roles.size(); first += kBlock) {
    const std::uint64_t parts = bits_of(&roles[first], ByteRole::kWordPart);
    const std::uint64_t wholes = bits_of(&roles[first], ByteRole::kWholeToken);
    const std::uint64_t after_part = (parts << 1U) | last_part;
    const std::uint64_t after_whole = (wholes << 1U) | last_whole;
    started = add_positions((parts & ~after_part) | wholes, first, starts, started);
    ended = add_positions((after_part & ~parts) | after_whole, first, ends, ended);
    last_part = parts >> 63U;
    last_whole = wholes >> 63U;
  }
  starts.resize(started);
  ends.resize(ended);
}

}  // namespace

std::string TokenList::padded(std::string_view text) {
  std::string result(as_position((((text.size() + kSlack) / kBlock) + 1) * kBlock), ' ');
  text.copy(&result[1], text.size());
  return result;
}

TokenList::TokenList(std::string padded_text, std::span<const ByteRole> roles)
    : text_(std::move(padded_text)) {
  starts_.resize((text_.size() / 4) + kBlock);
  ends_.resize(starts_.size());
  find_tokens(roles, starts_, ends_);
}

TokenList::TokenList(std::span<const std::string> tokens) {
  starts_.reserve(tokens.size());
  ends_.reserve(tokens.size());
  for (const std::string& token : tokens) {
    starts_.push_back(as_position(text_.size()));
    text_ += token;
    ends_.push_back(as_position(text_.size()));
  }
  text_.append(kSlack, ' ');
}

std::vector<std::string> TokenList::strings() const {
  std::vector<std::string> tokens(size());
  for (std::size_t at = 0; at < size(); ++at) {
    tokens[at] = (*this)[at];
  }
  return tokens;
}

}  // namespace querist
