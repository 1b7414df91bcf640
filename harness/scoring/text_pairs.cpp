#include "harness/scoring/text_pairs.hpp"

#include <simdjson.h>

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

}  // namespace

std::vector<TextPair> read_text_pairs(const Document& document) {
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

}  // namespace querist
