#include "harness/io/document.hpp"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <limits>
#include <system_error>

#include "harness/core/errors.hpp"
#include "harness/io/blocks.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

/// Takes off the byte order mark that names it. No text holds a NUL, but UTF-16 has one beside each ASCII
/// letter.
const char* evident_encoding(std::string& bytes) {
  std::int32_t mark = 0;
  UErrorCode status = U_ZERO_ERROR;
  const auto length = static_cast<std::int32_t>(std::min<std::size_t>(bytes.size(), 4));
  if (const char* marked = ucnv_detectUnicodeSignature(bytes.data(), length, &mark, &status);
      marked != nullptr && std::string_view(marked) != "UTF-7") {
    bytes.erase(0, static_cast<std::size_t>(mark));
    return marked;
  }
  if (length < 2 || (bytes[0] == '\0') == (bytes[1] == '\0')) {
    return nullptr;
  }
  return bytes[0] == '\0' ? "UTF-16BE" : "UTF-16LE";
}

void transcode(Document& document, const char* encoding) {
  if (document.text.size() > std::numeric_limits<std::int32_t>::max() / 4) {
    throw InputError(
        fmt::format("{}: it is too large to read as {}; save it as UTF-8", document.name, encoding));
  }
  if (std::string_view(encoding).starts_with("UTF-16") && document.text.size() % 2 != 0) {
    throw InputError(fmt::format("{}: it ends inside a UTF-16 character (is it truncated?)", document.name));
  }
  const icu::UnicodeString letters(document.text.data(), static_cast<std::int32_t>(document.text.size()),
                                   encoding);
  document.text.clear();
  letters.toUTF8String(document.text);
}

}  // namespace

void Document::for_each_line(const std::function<void(std::string_view, std::size_t)>& visit) const {
  std::size_t number = 0;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    std::string_view line = std::string_view(text).substr(start, end - start);
    line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    ++number;
    if (line.find_first_not_of(" \t\r") != std::string_view::npos) {
      visit(line, number);
    }
    start = end + 1;
  }
}

void Document::fail(std::size_t line, std::string_view cause) const {
  throw InputError(fmt::format("{}: line {}: {}", name, line, cause));
}

std::string read_bytes(const std::filesystem::path& path) {
  try {
    std::string bytes;
    // Measuring first refuses a file before it takes any memory, and spares a large one a string's doubling.
    if (std::error_code ignored; path != "-" && std::filesystem::is_regular_file(path, ignored)) {
      bytes.reserve(for_each_block(path, [](std::string_view) {}));
    }
    for_each_block(path, [&](std::string_view block) { bytes += block; });
    return bytes;
  } catch (const std::bad_alloc&) {
    throw InputError(name_of_file(path) + ": it does not fit in memory");
  }
}

Document make_document(std::string name, std::string bytes, const char* legacy_encoding) {
  const char* evident = evident_encoding(bytes);
  Document document{.name = std::move(name), .text = std::move(bytes)};
  if (evident != nullptr && std::string_view(evident) != "UTF-8") {
    transcode(document, evident);
  }
  if (is_utf8(document.text)) {
    return document;
  }
  std::size_t first_invalid = 0;
  std::size_t first_accented = 0;
  document.for_each_line([&](std::string_view line, std::size_t number) {
    std::size_t& first = is_utf8(line) ? first_accented : first_invalid;
    first = first == 0 && !is_ascii(line) ? number : first;
  });
  if (legacy_encoding == nullptr || evident != nullptr) {
    document.fail(first_invalid, "not valid UTF-8; the file is cut short, or must be saved as UTF-8");
  }
  // Latin-1 is asked for only where the makers of the data declare it.
  if (first_accented > 0 && std::string_view(legacy_encoding) == kSpreadsheetEncoding) {
    document.fail(first_invalid,
                  fmt::format("not valid UTF-8, though line {} is; the file is cut short, or mixes "
                              "two encodings and must be saved as UTF-8",
                              first_accented));
  }
  transcode(document, legacy_encoding);
  return document;
}

Document read_document(const std::filesystem::path& path, const char* legacy_encoding) {
  return make_document(name_of_file(path), read_bytes(path), legacy_encoding);
}

}  // namespace querist
