// Just enough JSON for plugin.hpp, so that a plugin needs no other library.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace querist::plugin::json {

/// Reads what Querist writes: valid JSON, in which only control characters have \u escapes.
class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  /// Calls `field(key)`, which must read or skip the value.
  template <typename Field>
  void object(Field field) {
    sequence('{', '}', [&] {
      const std::string key = text();
      expect(':');
      field(key);
    });
  }

  template <typename Item>
  void list(Item item) {
    sequence('[', ']', item);
  }

  std::string text() {
    expect('"');
    std::string result;
    while (true) {
      std::size_t plain = 0;
      while (plain < rest_.size() && rest_[plain] != '"' && rest_[plain] != '\\') {
        ++plain;
      }
      result += take(plain);
      if (take(1) == "\"") {
        return result;
      }
      const char escape = take(1).front();
      if (escape == 'u') {
        result += static_cast<char>(std::stoi(std::string(take(4)), nullptr, 16));
      } else {
        const std::size_t named = std::string_view("bfnrt").find(escape);
        result += named == std::string_view::npos ? escape : std::string_view("\b\f\n\r\t")[named];
      }
    }
  }

  /// A number, true, false or null, as it is written.
  std::string_view literal() {
    peek();
    return take(rest_.find_first_of(",]} "));
  }

  void skip() {
    if (peek() == '{') {
      object([&](const std::string&) { skip(); });
    } else if (peek() == '[') {
      list([&] { skip(); });
    } else if (peek() == '"') {
      text();
    } else {
      literal();
    }
  }

 private:
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) {
      throw std::runtime_error("the message ends early");
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  char peek() {
    take(rest_.find_first_not_of(" \t\r\n"));
    return rest_.front();
  }

  bool accept(char mark) { return peek() == mark && !take(1).empty(); }

  void expect(char mark) {
    if (!accept(mark)) {
      throw std::runtime_error(std::string("the message lacks a ") + mark);
    }
  }

  template <typename Item>
  void sequence(char open, char close, Item item) {
    expect(open);
    while (!accept(close)) {
      item();
      accept(',');
    }
  }

  std::string_view rest_;
};

inline std::string quoted(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string result = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < 0x20 || letter == '"' || letter == '\\') {
      result += {'\\', 'u', '0', '0', kHex[byte / 16U], kHex[byte % 16U]};
    } else {
      result += letter;
    }
  }
  return result + '"';
}

}  // namespace querist::plugin::json
