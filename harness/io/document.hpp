#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace querist {

/// A text file in memory, as UTF-8.
struct Document {
  /// What messages call it.
  std::string name;
  std::string text;

  /// Calls `visit` with each line that is not blank, and its number.
  void for_each_line(const std::function<void(std::string_view, std::size_t)>& visit) const;

  /// Throws an InputError about that line.
  [[noreturn]] void fail(std::size_t line, std::string_view cause) const;
};

/// Undoes gzip. "-" is standard input.
std::string read_bytes(const std::filesystem::path& path);

/// Decodes bytes. A byte order mark overrides `encoding`.
Document make_document(std::string name, std::string bytes, const char* encoding = "UTF-8");

Document read_document(const std::filesystem::path& path);

}  // namespace querist
