#include <fmt/format.h>
#include <simdjson.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/text_metrics.hpp"
#include "harness/io/json.hpp"

namespace querist {
namespace {

/// Parsing would take longer than scoring, so lines of just the two fields go through simdjson. Any other
/// file gives no pairs, and is left to the general reader, which also words the errors.
std::vector<TextPair> read_plain_lines(const Document& document) {
  std::vector<TextPair> pairs;
  simdjson::dom::parser parser;
  try {
    document.for_each_line([&](std::string_view line, std::size_t /*number*/) {
      const simdjson::dom::object fields = parser.parse(line.data(), line.size());
      TextPair& pair = pairs.emplace_back(std::string(std::string_view(fields["prediction"])));
      for (const std::string_view reference : simdjson::dom::array(fields["references"])) {
        pair.references.emplace_back(reference);
      }
      if (fields.size() != 2 || pair.references.empty()) {
        throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
      }
    });
  } catch (const simdjson::simdjson_error&) {
    pairs.clear();
  }
  return pairs;
}

std::vector<TextPair> read_pairs(const ScoreArguments& arguments) {
  const Document document = read_document(arguments.file, arguments.encoding);
  std::vector<TextPair> pairs = read_plain_lines(document);
  if (!pairs.empty()) {
    return pairs;
  }
  Json::for_each_record(document, [&](const Json& line) {
    if (pairs.emplace_back(line["prediction"].text(), line["references"].texts()).references.empty()) {
      line["references"].fail("expected at least one reference");
    }
  });
  if (pairs.empty()) {
    document.fail(1, R"(expected lines of {"prediction": "...", "references": ["..."]}, found none)");
  }
  return pairs;
}

void print_items(const std::vector<TextScore>& scores, std::size_t count) {
  std::string lines;
  for (std::size_t at = 0; at < count; ++at) {
    JsonOutput line = JsonOutput::object();
    for (const TextScore& score : scores) {
      line[score.name] = score.items[at];
    }
    lines += one_line(line);
  }
  print(lines);
}

void print_totals(const std::vector<TextScore>& scores, std::size_t count, bool as_json) {
  JsonOutput json = JsonOutput::object();
  std::vector<Strings> rows{{"metric", "value", "signature"}};
  for (const TextScore& score : scores) {
    json[score.name] = {{"value", score.value}, {"signature", score.signature}};
    rows.push_back({score.name, fmt::format("{:.4f}", score.value), score.signature});
  }
  print(as_json ? pretty({{"items", count}, {"metrics", json}}) : aligned(rows));
}

}  // namespace

Exit score_command(const ScoreArguments& arguments) {
  const std::vector<TextPair> pairs = read_pairs(arguments);
  const std::vector<TextScore> scores = score_texts(arguments, pairs, make_warner());
  if (arguments.per_item) {
    print_items(scores, pairs.size());
  } else {
    print_totals(scores, pairs.size(), arguments.json);
  }
  return Exit::kDone;
}

}  // namespace querist
