#include "harness/io/surrogates.hpp"

#include <charconv>
#include <string_view>

namespace querist {
namespace {

constexpr std::size_t kEscapeLength = 6;
constexpr unsigned kFirstHalf = 0xD800;
constexpr unsigned kSecondHalf = 0xDC00;

/// The top six bits of the escape \uXXXX at that place, or 0 where there is none.
unsigned half_at(std::string_view json, std::size_t at) {
  const std::string_view escape = json.substr(at, kEscapeLength);
  unsigned unit = 0;
  if (escape.size() == kEscapeLength && escape.starts_with("\\u")) {
    std::from_chars(&escape[2], &escape.back() + 1, unit, 16);
  }
  return unit & 0xFC00U;
}

}  // namespace

std::string without_lone_surrogates(std::string json) {
  for (std::size_t at = json.find('\\'); at != std::string::npos; at = json.find('\\', at + 2)) {
    const unsigned half = half_at(json, at);
    if (half == kFirstHalf && half_at(json, at + kEscapeLength) == kSecondHalf) {
      at += kEscapeLength;
    } else if (half == kFirstHalf || half == kSecondHalf) {
      json.replace(at, kEscapeLength, R"(\ufffd)");
    }
  }
  return json;
}

}  // namespace querist
