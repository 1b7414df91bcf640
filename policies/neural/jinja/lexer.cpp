#include "policies/neural/jinja/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/errors.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::neural::jinja {
namespace {

constexpr std::string_view kSpace = " \t\r\n";
/// Parsing recurses, so this limit on a template's length also bounds its depth.
constexpr std::size_t kMostLexemes = 6000;

void skip_space(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(kSpace), rest.size()));
}

std::string take_prefix(std::string_view& rest, std::size_t count) {
  std::string prefix(rest.substr(0, count));
  rest.remove_prefix(prefix.size());
  return prefix;
}

std::string take_string(std::string_view& rest) {
  constexpr std::string_view kWritten = "ntr\\'\"";
  constexpr std::string_view kMeant = "\n\t\r\\'\"";
  std::string text;
  for (std::size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == rest.front()) {
      rest.remove_prefix(at + 1);
      return text;
    }
    if (rest[at] != '\\' || at + 1 == rest.size()) {
      text += rest[at];
    } else if (const std::size_t escape = kWritten.find(rest[++at]); escape != std::string_view::npos) {
      text += kMeant[escape];
    } else {
      throw TemplateError(fmt::format("it uses the escape {}", quote(rest.substr(at - 1, 2))));
    }
  }
  throw TemplateError("a string is never closed");
}

std::size_t next_tag(std::string_view rest) {
  return std::min({rest.find("{{"), rest.find("{%"), rest.find("{#")});
}

/// A block or comment that stands first on its line takes the line's indentation with it.
std::string text_before(std::string text, std::string_view tag, bool starts_line) {
  if (tag.size() > 2 && tag[2] == '-') {
    return trim_end(text);
  }
  const std::size_t indent = text.find_last_not_of(" \t") + 1;
  if (!tag.empty() && tag[1] != '{' && (indent == 0 ? starts_line : text[indent - 1] == '\n')) {
    text.resize(indent);
  }
  return text;
}

}  // namespace

Lexer::Lexer(std::string_view source) {
  const std::string text = replace_all(source, "\r\n", "\n");
  const auto whole = std::string_view(text).substr(0, text.size() - (text.ends_with('\n') ? 1 : 0));
  std::string_view rest = whole;
  while (!rest.empty()) {
    const bool starts_line = rest.size() == whole.size() || whole[whole.size() - rest.size() - 1] == '\n';
    const std::string before = take_prefix(rest, next_tag(rest));
    lexemes_.push_back({Lexeme::Kind::kText, text_before(before, rest, starts_line)});
    if (rest.empty()) {
      break;
    }
    const std::string open = take_prefix(rest, 2);
    if (open == "{#") {
      take_prefix(rest, std::min(rest.find("#}"), rest.find("-#}")));
    } else {
      rest.remove_prefix(rest.starts_with('-') ? 1 : 0);
      lexemes_.push_back({Lexeme::Kind::kSymbol, open});
      read_tag(rest, open == "{{" ? "}}" : "%}");
    }
    if (take_prefix(rest, rest.starts_with('-') ? 3 : 2).starts_with('-')) {
      skip_space(rest);
    } else if (open != "{{" && rest.starts_with('\n')) {
      rest.remove_prefix(1);
    }
  }
  if (lexemes_.size() > kMostLexemes) {
    throw TemplateError(fmt::format("it has more than {} words", kMostLexemes));
  }
  lexemes_.emplace_back();
}

void Lexer::read_tag(std::string_view& rest, std::string_view close) {
  using enum Lexeme::Kind;
  const auto length_while = [&](auto holds) {
    return static_cast<std::size_t>(
        std::ranges::find_if_not(
            rest, [&](char letter) { return letter > 0 && holds(static_cast<char32_t>(letter)); }) -
        rest.begin());
  };
  for (skip_space(rest); !rest.substr(rest.starts_with('-') ? 1 : 0).starts_with(close); skip_space(rest)) {
    if (rest.empty()) {
      throw TemplateError("a tag is never closed");
    }
    if (rest.front() == '"' || rest.front() == '\'') {
      lexemes_.push_back({kString, take_string(rest)});
    } else if (const std::size_t digits = length_while(is_ascii_digit); digits > 0) {
      lexemes_.push_back({kNumber, take_prefix(rest, digits)});
    } else if (const std::size_t letters = length_while(is_word_letter); letters > 0) {
      lexemes_.push_back({kName, take_prefix(rest, letters)});
    } else {
      lexemes_.push_back({kSymbol, take_prefix(rest, is_one_of(rest.substr(0, 2), "== != <= >=") ? 2 : 1)});
    }
  }
  lexemes_.push_back({kSymbol, std::string(close)});
}

const Lexeme& Lexer::peek(std::size_t ahead) const {
  return lexemes_[std::min(next_ + ahead, lexemes_.size() - 1)];
}

Lexeme Lexer::take() {
  Lexeme lexeme = peek();
  ++next_;
  return lexeme;
}

bool Lexer::sees(std::string_view word, std::size_t ahead) const {
  const Lexeme& lexeme = peek(ahead);
  return (lexeme.kind == Lexeme::Kind::kName || lexeme.kind == Lexeme::Kind::kSymbol) && lexeme.text == word;
}

bool Lexer::accept(std::string_view word) {
  const bool is_there = sees(word);
  next_ += is_there ? 1 : 0;
  return is_there;
}

void Lexer::expect(std::string_view word) {
  if (!accept(word)) {
    throw TemplateError(fmt::format("it has {} where {} was expected", quote(peek().text), quote(word)));
  }
}

std::string Lexer::take_name() {
  if (peek().kind != Lexeme::Kind::kName) {
    throw TemplateError(fmt::format("it has {} where a name was expected", quote(peek().text)));
  }
  return take().text;
}

}  // namespace querist::neural::jinja
