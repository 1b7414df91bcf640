#include "harness/io/document.hpp"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <memory>
#include <system_error>

#include "harness/core/errors.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {

void Document::for_each_line(const std::function<void(std::string_view, std::size_t)>& visit) const {
  std::size_t number = 0;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    std::string_view line = std::string_view(text).substr(start, end - start);
    line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    ++number;
    if (line.find_first_not_of(" \t") != std::string_view::npos) {
      visit(line, number);
    }
    start = end + 1;
  }
}

void Document::fail(std::size_t line, std::string_view cause) const {
  throw InputError(fmt::format("{}: line {}: {}", name, line, cause));
}

std::string read_bytes(const std::filesystem::path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) {
    throw InputError(
        fmt::format("{}: cannot open: {}", path.string(), std::generic_category().message(errno)));
  }
  constexpr unsigned kBlock = 1U << 18U;
  std::string bytes;
  std::string block(kBlock, '\0');
  for (int count = 0; (count = gzread(file.get(), block.data(), kBlock)) > 0;) {
    bytes.append(block, 0, static_cast<std::size_t>(count));
  }
  int status = Z_OK;
  if (const char* cause = gzerror(file.get(), &status); status != Z_OK) {
    throw InputError(fmt::format("cannot read {}, after {} bytes", cause, bytes.size()));
  }
  return bytes;
}

Document make_document(std::string name, std::string bytes, const char* encoding) {
  const auto length = static_cast<std::int32_t>(
      std::min<std::size_t>(bytes.size(), std::numeric_limits<std::int32_t>::max()));
  std::int32_t mark = 0;
  UErrorCode status = U_ZERO_ERROR;
  if (const char* marked = ucnv_detectUnicodeSignature(bytes.data(), length, &mark, &status)) {
    encoding = marked;
    bytes.erase(0, static_cast<std::size_t>(mark));
  }
  Document document{.name = std::move(name)};
  if (std::string_view(encoding) != "UTF-8") {
    icu::UnicodeString(bytes.data(), length - mark, encoding).toUTF8String(document.text);
    return document;
  }
  document.text = std::move(bytes);
  if (!is_utf8(document.text)) {
    document.for_each_line([&](std::string_view line, std::size_t number) {
      if (!is_utf8(line)) {
        document.fail(number, "not valid UTF-8; the file is cut short, or must be saved as UTF-8");
      }
    });
  }
  return document;
}

Document read_document(const std::filesystem::path& path) {
  return make_document(path == "-" ? "standard input" : path.string(), read_bytes(path));
}

}  // namespace querist
