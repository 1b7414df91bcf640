#pragma once

#include <string>
#include <string_view>

// The pieces that all of a study's pages are made of. Each takes plain text, and escapes it.
namespace querist::study {

/// Text for an element, with its line breaks kept.
std::string lines_html(std::string_view text);

/// A researcher's text. A blank line ends a paragraph, "# " starts a heading, and "- " an item of a list.
std::string prose_html(std::string_view text);

struct PageFrame {
  std::string language = "en";
  /// The name in the browser's tab.
  std::string title;
  std::string banner;
  std::string footer;
  /// What the script says while it cannot reach the server.
  std::string offline;
};

/// A whole page around `main_html`, which alone is taken as markup.
std::string page_html(const PageFrame& frame, const std::string& main_html);

}  // namespace querist::study
