#include "harness/models/prompt_file.hpp"

#include <fmt/format.h>

#include <set>

#include "harness/core/errors.hpp"
#include "harness/core/hash.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::models {
namespace {

using Sections = std::map<std::string, std::string>;

Sections sections_of(const std::string& text) {
  Sections sections;
  const Strings pieces = split("\n" + replace_all(text, "\r\n", "\n"), "\n## ");
  for (const std::string& piece : std::span(pieces).subspan(1)) {
    const std::size_t end = std::min(piece.find('\n'), piece.size());
    sections[trim(piece.substr(0, end))] = trim(piece.substr(end));
  }
  return sections;
}

/// The length of the "{name}" that the text starts with, or 0.
std::size_t placeholder_length(std::string_view text) {
  const std::size_t end =
      text.starts_with('{') ? text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", 1) : 0;
  return end > 1 && end < text.size() && text[end] == '}' ? end + 1 : 0;
}

std::set<std::string> placeholders_in(std::string_view text) {
  std::set<std::string> names;
  for (; !text.empty(); text.remove_prefix(1)) {
    names.emplace(text.substr(0, placeholder_length(text)));
  }
  names.erase("");
  return names;
}

}  // namespace

std::string built_in_prompt(const std::string& role) {
  Strings roles;
  for (const BundledFile& file : bundled_prompts()) {
    roles.emplace_back(file.name.substr(0, file.name.find('.')));
  }
  return std::string(bundled_prompts()[choose("role", role, roles)].bytes);
}

PromptFile::PromptFile(const std::string& role, const std::string& path)
    : sections_(sections_of(built_in_prompt(role))) {
  if (path.empty()) {
    return;
  }
  const Sections own = sections_of(read_document(path).text);
  for (auto& [name, text] : sections_) {
    if (!own.contains(name)) {
      throw InputError(
          fmt::format("{}: the section \"## {}\" is missing; `querist prompt {}` prints one to start from",
                      path, name, role));
    }
    const std::set<std::string> known = placeholders_in(text);
    for (const std::string& placeholder : placeholders_in(own.at(name))) {
      choose(fmt::format("placeholder in {}, section {}:", path, name), placeholder,
             Strings(known.begin(), known.end()));
    }
    text = own.at(name);
  }
}

std::string PromptFile::fill(const std::string& section,
                             const std::map<std::string, std::string>& values) const {
  std::string filled;
  for (std::string_view rest = sections_.at(section); !rest.empty();) {
    const std::size_t length = placeholder_length(rest);
    filled += length == 0 ? std::string(1, rest.front()) : values.at(std::string(rest.substr(1, length - 2)));
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return trim(filled);
}

std::string PromptFile::checksum() const {
  Digest digest;
  for (const auto& [name, text] : sections_) {
    digest.add(name).add(text);
  }
  return digest.hex();
}

}  // namespace querist::models
