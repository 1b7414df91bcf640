#include "simulators/semantic/readings.hpp"

#include <algorithm>

#include "metrics/text/unicode.hpp"
#include "simulators/semantic/question.hpp"

namespace querist::semantic {
namespace {

bool is_only(const Words& words, std::string_view word) {
  return words.size() == 1 && words.front().text == word;
}

/// Drops an opening "Yes" or "No": "No, I mean the film" becomes "I mean the film." The "No" of "No Country
/// for Old Men" stays.
std::string without_yes_or_no(const std::string& reply, const Words& words) {
  const bool has_one = words.size() > 1 && is_one_of(words[0].text, "yes no") &&
                       (words[1].clause != words[0].clause || words[1].text == "i");
  return has_one ? as_sentence(reply.substr(words[1].begin)) : reply;
}

}  // namespace

Readings readings_of(const Intent& intent) {
  const Detail& detail = intent.details.front();
  const std::string proposed = gist_of(detail.question);
  const Words reply = words_of(detail.text);
  Readings readings;
  if (is_only(reply, "yes")) {
    readings = {.statement = as_sentence("I mean " + proposed), .own = proposed};
  } else if (is_only(reply, "no")) {
    readings = {.statement = as_sentence("I do not mean " + proposed), .rivals = {proposed}};
  } else {
    readings = {.statement = without_yes_or_no(detail.text, reply),
                .own = gist_of(intent.description.empty() ? detail.text : intent.description)};
  }
  for (const std::string& alternative : intent.alternatives) {
    // AmbigNQ joins the wordings of one reading with bars, and lists the user's own among the others.
    const std::string wording = trim(split(alternative, "|").front());
    const Words words = words_of(wording);
    const std::string rival = is_only(words, "yes") ? proposed : gist_of(wording);
    if (!is_only(words, "no") && rival != readings.own && std::ranges::count(readings.rivals, rival) == 0) {
      readings.rivals.push_back(rival);
    }
  }
  return readings;
}

}  // namespace querist::semantic
