#include "harness/core/errors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "metrics/text/unicode.hpp"

namespace querist {

std::size_t choose(std::string_view kind, std::string_view name, std::span<const std::string> valid) {
  const auto found = std::ranges::find(valid, name);
  if (found == valid.end()) {
    throw InputError(fmt::format("unknown {} {}; {}", kind, quote(name),
                                 valid.empty() ? "there are none" : "choose from: " + join(valid, ", ")));
  }
  return static_cast<std::size_t>(found - valid.begin());
}

std::size_t choose(std::string_view kind, std::string_view name, std::span<const std::string_view> valid) {
  return choose(kind, name, Strings(valid.begin(), valid.end()));
}

std::string shell_quoted(const std::string& text) {
  const bool plain = std::ranges::none_of(text, [](char byte) {
    const auto letter = static_cast<unsigned char>(byte);
    return !contains("_-./:=", std::string_view(&byte, 1)) && (letter <= ' ' || is_ascii_punctuation(letter));
  });
  return plain ? text : "'" + replace_all(text, "'", R"('\'')") + "'";
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  const auto is_plain = [](char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; };
  if (text.size() <= kLongest && std::ranges::all_of(text, is_plain)) {
    return '"' + std::string(text) + '"';
  }
  const std::u32string letters = decode(text.substr(0, 4 * (kLongest + 1)));
  return fmt::format("{:?}{}", encode(letters.substr(0, kLongest)), letters.size() > kLongest ? "..." : "");
}

}  // namespace querist
