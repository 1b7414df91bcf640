#include "harness/models/control_tokens.hpp"

#include <algorithm>

namespace querist::models {
namespace {

/// Whether the text starts with a word in angle brackets, or with one in capitals in square brackets.
bool starts_with_token(std::string_view text) {
  constexpr std::size_t kLongestToken = 80;
  const bool is_square = text.starts_with('[');
  if (!is_square && !text.starts_with('<')) {
    return false;
  }
  const std::size_t end = text.substr(0, kLongestToken).find(is_square ? ']' : '>');
  if (end == std::string_view::npos || end == 1) {
    return false;
  }
  const std::string_view inside = text.substr(1, end - 1);
  if (is_square) {
    return inside.size() > 2 && std::ranges::all_of(inside, [](char byte) {
             return (byte >= 'A' && byte <= 'Z') || byte == '_' || byte == '/';
           });
  }
  return inside.find_first_of(" \t\r\n") == std::string_view::npos;
}

}  // namespace

std::string without_control_tokens(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    plain += text[at];
    plain += starts_with_token(text.substr(at)) ? " " : "";
  }
  return plain;
}

View without_control_tokens(View view) {
  for (Exchange& exchange : view.dialogue) {
    exchange.question = without_control_tokens(exchange.question);
  }
  return view;
}

}  // namespace querist::models
