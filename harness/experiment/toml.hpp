#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/io/document.hpp"

namespace querist {

/// A value of a TOML file that knows where it came from, so that its errors name the file and the line.
struct Toml {
  enum class Kind : std::uint8_t { kString, kNumberOrTruth, kDate, kList, kTable };

  /// The document must outlive the result.
  static Toml parse(const Document& document);

  const Document* document = nullptr;
  std::size_t line = 0;
  /// Its key in the table that holds it.
  std::string key;
  Kind kind = Kind::kTable;
  /// A string as it is written, or a number or truth value as text.
  std::string text;
  /// A list's items, or a table's values in the order of their keys.
  std::vector<Toml> children;

  /// Returns null where the table has no such key.
  [[nodiscard]] const Toml* find(std::string_view wanted) const;
  /// A list's items, of which there must be some. Any other value counts as a list of one.
  [[nodiscard]] std::vector<const Toml*> items() const;
  /// A string with ${NAME} and ${NAME:-DEFAULT} expanded, or a number or truth value as text.
  [[nodiscard]] std::string scalar() const;

  [[noreturn]] void fail(std::string_view cause) const { document->fail(line, cause); }
};

}  // namespace querist
