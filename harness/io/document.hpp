#pragma once

#include <filesystem>
#include <functional>
#include <optional>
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

/// The value of --encoding, which is empty where the flag was not given. Unset for a file that the flag does
/// not apply to.
using Encoding = std::optional<std::string>;

/// Text is UTF-8, or has a byte order mark, or is in the encoding that the user named. One flag serves all
/// the files of a command, so those among them that are UTF-8 stay so. Nothing else is guessed.
Document make_document(std::string name, std::string bytes, const Encoding& encoding = std::nullopt);

Document read_document(const std::filesystem::path& path, const Encoding& encoding = std::nullopt);

}  // namespace querist
