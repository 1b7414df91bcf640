#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "harness/io/data_files.hpp"

namespace querist {

/// The files of harness/prompts/.
std::span<const BundledFile> bundled_prompts();

}  // namespace querist

namespace querist::models {

/// A prompt in sections, each after a line "## NAME". Lines before the first are comments.
class PromptFile {
 public:
  /// The built-in prompt of this role, or the file at `path`, which must have the same sections.
  PromptFile(const std::string& role, const std::string& path);

  /// Replaces each {NAME} in one pass, so that no value is itself searched for names.
  [[nodiscard]] std::string fill(const std::string& section,
                                 const std::map<std::string, std::string>& values = {}) const;

  [[nodiscard]] std::string checksum() const;

 private:
  std::map<std::string, std::string> sections_;
};

/// Throws an InputError for an unknown role.
std::string built_in_prompt(const std::string& role);

}  // namespace querist::models
