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

/// Takes off a byte order mark, and returns the encoding that it names. UTF-7's mark is ordinary text.
std::string take_marked_encoding(std::string& bytes) {
  std::int32_t mark = 0;
  UErrorCode status = U_ZERO_ERROR;
  const auto length = static_cast<std::int32_t>(std::min<std::size_t>(bytes.size(), 4));
  const char* marked = ucnv_detectUnicodeSignature(bytes.data(), length, &mark, &status);
  if (marked == nullptr || std::string_view(marked) == "UTF-7") {
    return "";
  }
  bytes.erase(0, static_cast<std::size_t>(mark));
  return marked;
}

/// UTF-16 without its mark can be valid UTF-8, but then it holds NULs, which no text does.
bool is_utf8_text(std::string_view bytes) {
  return is_utf8(bytes) && bytes.find('\0') == std::string_view::npos;
}

void transcode(Document& document, const std::string& encoding) {
  if (document.text.size() > std::numeric_limits<std::int32_t>::max() / 4) {
    throw InputError(
        fmt::format("{}: it is too large to read as {}; save it as UTF-8", document.name, encoding));
  }
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer converter(ucnv_open(encoding.c_str(), &status));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status) != 0) {
    throw InputError(fmt::format(
        "--encoding {} is unknown; it takes a name such as windows-1252, shift_jis or gbk", quote(encoding)));
  }
  std::u16string letters(2 * document.text.size(), u'\0');
  letters.resize(static_cast<std::size_t>(
      ucnv_toUChars(converter.getAlias(), letters.data(), static_cast<std::int32_t>(letters.size()),
                    document.text.data(), static_cast<std::int32_t>(document.text.size()), &status)));
  if (U_FAILURE(status) != 0) {
    document.fail(1 + static_cast<std::size_t>(std::ranges::count(letters, u'\n')),
                  fmt::format("not valid {}; the file is truncated, or in another encoding", encoding));
  }
  document.text.clear();
  icu::UnicodeString(letters.data(), static_cast<std::int32_t>(letters.size())).toUTF8String(document.text);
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

Document make_document(std::string name, std::string bytes, const Encoding& encoding) {
  const std::string marked = take_marked_encoding(bytes);
  Document document{.name = std::move(name), .text = std::move(bytes)};
  const std::string named = encoding.value_or("");
  if (!marked.empty() && marked != "UTF-8") {
    transcode(document, marked);
  } else if (marked.empty() && !named.empty() &&
             (!is_utf8_text(document.text) || (contains(document.text, "\x1B") && is_ascii(document.text)))) {
    // The escape character gives away ISO 2022, whose bytes are all ASCII.
    transcode(document, named);
  } else if (!is_utf8_text(document.text)) {
    document.for_each_line([&](std::string_view line, std::size_t number) {
      if (!is_utf8_text(line)) {
        document.fail(number,
                      fmt::format("{}; the file is cut short, or must be saved as UTF-8{}",
                                  is_utf8(line) ? "a NUL byte is no text" : "not valid UTF-8",
                                  encoding ? ", or its encoding must be given with --encoding NAME" : ""));
      }
    });
  }
  return document;
}

Document read_document(const std::filesystem::path& path, const Encoding& encoding) {
  return make_document(name_of_file(path), read_bytes(path), encoding);
}

}  // namespace querist
