#include "study/web/html.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "metrics/text/unicode.hpp"
#include "results/table.hpp"

namespace querist::study {

std::string lines_html(std::string_view text) {
  Strings lines = split(text, "\n");
  std::ranges::transform(lines, lines.begin(), xml_text);
  return join(lines, "\n");
}

std::string prose_html(std::string_view text) {
  std::string html;
  // The tags that end the block that is open, if one is.
  std::string_view closing;
  constexpr std::string_view kListEnd = "</li></ul>\n";
  for (const std::string& untrimmed : split(text, "\n")) {
    const std::string line = trim(untrimmed);
    if (line.empty() || line.starts_with("# ")) {
      html += std::exchange(closing, "");
      html += line.empty() ? "" : fmt::format("<h2>{}</h2>\n", xml_text(line.substr(2)));
    } else if (line.starts_with("- ")) {
      html += closing == kListEnd ? "</li>" : fmt::format("{}<ul>", closing);
      html += "<li>" + xml_text(line.substr(2));
      closing = kListEnd;
    } else {
      html += (closing.empty() ? "<p>" : " ") + xml_text(line);
      closing = closing.empty() ? "</p>\n" : closing;
    }
  }
  return html + std::string(closing);
}

// Every address is relative, so that a proxy may serve the study under any path.
std::string page_html(const PageFrame& frame, const std::string& main_html) {
  return fmt::format(
      R"(<!doctype html>
<html lang="{}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<title>{}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="study.css">
<script src="study.js" defer></script>
</head>
<body>
<header>{}</header>
<main>
{}<p id="connection" role="alert" data-offline="{}"></p>
</main>
{}</body>
</html>
)",
      xml_text(frame.language), xml_text(frame.title), xml_text(frame.banner), main_html,
      xml_text(frame.offline),
      frame.footer.empty() ? "" : fmt::format("<footer>{}</footer>\n", xml_text(frame.footer)));
}

}  // namespace querist::study
