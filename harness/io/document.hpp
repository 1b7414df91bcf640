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

/// Undoes gzip, and keeps to the limits on a file and a line. "-" is standard input.
std::string read_bytes(const std::filesystem::path& path);

/// The legacy encoding of tables.
inline constexpr const char* kSpreadsheetEncoding = "windows-1252";

/// Decodes UTF-8, UTF-16 or what a byte order mark names; failing those, `legacy_encoding` if it is given.
Document make_document(std::string name, std::string bytes, const char* legacy_encoding = nullptr);

Document read_document(const std::filesystem::path& path, const char* legacy_encoding = nullptr);

}  // namespace querist
