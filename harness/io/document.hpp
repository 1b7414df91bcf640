#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

// Reads input files into memory as UTF-8 text. The JSON and CSV readers take a Document, so that their errors
// can name the file and the line.
namespace querist {

/// A text file in memory, as UTF-8.
struct Document {
  /// The name that messages use for the file.
  std::string name;
  std::string text;

  /// Calls `visit` with each line that is not blank, and its number.
  void for_each_line(const std::function<void(std::string_view, std::size_t)>& visit) const;

  /// Throws an InputError that names the file and this line.
  [[noreturn]] void fail(std::size_t line, std::string_view cause) const;
};

/// Reads a whole file, decompressing gzip and enforcing the limits of limits.hpp. "-" is standard input.
std::string read_bytes(const std::filesystem::path& path);

/// The value of --encoding, which is empty where the flag was not given. Unset for a file that the flag does
/// not apply to.
using Encoding = std::optional<std::string>;

/// Decodes the bytes. They must be UTF-8, or have a byte order mark, or be in the encoding that the user
/// named; nothing else is guessed. One flag serves all the files of a command, so a file that is valid UTF-8
/// stays so, unless it is ASCII with the escapes of ISO 2022.
Document make_document(std::string name, std::string bytes, const Encoding& encoding = std::nullopt);

Document read_document(const std::filesystem::path& path, const Encoding& encoding = std::nullopt);

}  // namespace querist
