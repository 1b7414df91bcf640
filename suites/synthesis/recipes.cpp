#include "suites/synthesis/recipes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "harness/io/json_output.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"
#include "suites/common/recovery_scores.hpp"
#include "suites/custom/task_lines.hpp"
#include "suites/docci/instances.hpp"

namespace querist::synthesis {
namespace {

using models::list_schema;
using models::object_schema;
constexpr const char* kText = R"({"type":"string"})";

/// A reply of another shape is the writer's fault, and not bad input.
template <typename Read>
auto shaped(const Read& read) {
  try {
    return read();
  } catch (const InputError&) {
    throw Dropped("the reply breaks its schema");
  }
}

std::string said(const Json& object, const char* key) {
  std::string text = trim(shaped([&] { return object[key].text(); }));
  if (text.empty()) {
    throw Dropped("the reply breaks its schema");
  }
  return text;
}

std::vector<Detail> read_details(const Json& reply, std::size_t least) {
  std::vector<Detail> details;
  std::set<std::string> seen;
  for (const Json& item : shaped([&] { return reply["details"].items(); })) {
    Detail detail{.text = said(item, "text"),
                  .category = said(item, "category"),
                  .question = said(item, "check"),
                  .importance = shaped([&] { return item["importance"].number(); }),
                  .hidden = false};
    if (!is_one_of(detail.category, "entity attribute relation style count layout") ||
        detail.importance < 0 || detail.importance > 1) {
      throw Dropped("the reply breaks its schema");
    }
    if (seen.insert(lower(detail.text)).second) {
      details.push_back(std::move(detail));
    }
  }
  if (details.size() < std::max<std::size_t>(least, 2)) {
    throw Dropped("too few details");
  }
  return details;
}

std::vector<Detail> decompose(Writer& writer, const std::string& description, std::size_t least) {
  const std::string detail = object_schema(
      {{"text", kText},
       {"category", R"({"type":"string","enum":["entity","attribute","relation","style","count","layout"]})"},
       {"importance", R"({"type":"number"})"},
       {"check", kText}});
  std::vector<Detail> details;
  writer.write([&] { return writer.prompt().fill("decompose", {{"description", json_text(description)}}); },
               object_schema({{"details", list_schema(detail)}}),
               [&](const Json& reply) { details = read_details(reply, least); });
  return details;
}

std::string write_request(Writer& writer, const Intent& intent, const std::vector<Judge>& judges) {
  std::string stated;
  for (const Detail& detail : intent.details) {
    stated += detail.hidden ? "" : json_text(detail.text) + "\n";
  }
  const std::vector<Detail> hidden = hidden_details(intent);
  std::string request;
  std::string leaked;
  const auto ask = [&] {
    return writer.prompt().fill(
        "request",
        {{"stated", stated},
         {"warning", leaked.empty() ? "" : writer.prompt().fill("warning", {{"leaked", leaked}})}});
  };
  writer.write(ask, object_schema({{"request", kText}}), [&](const Json& reply) {
    request = said(reply, "request");
    const std::size_t before = leaked.size();
    for (const Judge& judge : judges) {
      const std::vector<bool> found = stated_in(judge, hidden, request);
      for (std::size_t at = 0; at < hidden.size(); ++at) {
        leaked += found[at] ? json_text(hidden[at].text) + "\n" : "";
      }
      if (leaked.size() > before) {
        throw Dropped("the request states a hidden detail");
      }
    }
  });
  return request;
}

/// The spaces after the marks are part of the prompt, and so of the key of every stored reply.
std::string profile_json(const std::vector<Detail>& entries) {
  Strings members;
  for (const Detail& entry : entries) {
    members.push_back(json_text(entry.category) + ": " + json_text(entry.text));
  }
  return "{" + join(members, ", ") + "}";
}

std::vector<Detail> rank_tags(Writer& writer, const std::vector<Detail>& entries) {
  std::vector<Detail> ranked;
  writer.write([&] { return writer.prompt().fill("rank", {{"profile", profile_json(entries)}}); },
               object_schema({{"tags", list_schema(kText)}}),
               [&](const Json& reply) {
                 const Strings tags = shaped([&] { return reply["tags"].texts(); });
                 if (!std::ranges::is_permutation(tags, entries, {}, {}, &Detail::category)) {
                   throw Dropped("the ranking does not name each tag once");
                 }
                 ranked = entries;
                 std::ranges::sort(ranked, {}, [&](const Detail& entry) {
                   return std::ranges::find(tags, entry.category);
                 });
               });
  return ranked;
}

/// Gives each entry its question, and returns the pairs as JSON.
JsonOutput read_funnel(const Json& reply, std::vector<Detail>& ranked) {
  JsonOutput pairs = JsonOutput::array();
  auto next = ranked.begin();
  for (const Json& pair : shaped([&] { return reply["pairs"].items(); })) {
    const Strings tags = shaped([&] { return pair["tags"].texts(); });
    const auto end = next + std::min(std::ssize(tags), ranked.end() - next);
    if (tags.empty() || !std::ranges::is_permutation(tags, std::span(next, end), {}, {}, &Detail::category)) {
      throw Dropped("the questions do not follow the ranking");
    }
    for (; next != end; ++next) {
      if (!contains(lower(said(pair, "answer")), lower(next->text))) {
        throw Dropped("an answer does not state its entry");
      }
      next->question = said(pair, "question");
      // A choice between values gives none away.
      if (!contains(next->question, " or ") && contains(lower(next->question), lower(next->text))) {
        throw Dropped("a question states its answer");
      }
    }
    pairs.push_back({{"tags", tags}, {"question", said(pair, "question")}, {"answer", said(pair, "answer")}});
  }
  if (next != ranked.end()) {
    throw Dropped("the questions do not follow the ranking");
  }
  return pairs;
}

}  // namespace

std::string docci_instance(Writer& writer, const Task& source, const Redaction& redaction,
                           const std::string& split) {
  constexpr std::size_t kLeastLetters = 400;
  const std::string& description = source.intents.front().description;
  if (decode(description).size() < kLeastLetters) {
    throw Dropped("the description has under 400 characters");
  }
  Task task = docci::build_instance(source.cluster, description,
                                    decompose(writer, description, redaction.least_details), redaction.seed,
                                    redaction.most_hidden);
  task.prompt.request = write_request(writer, task.intents.front(), redaction.judges);
  return docci::instance_line(task, split, writer.identity());
}

std::string funnel_instance(Writer& writer, const Task& source, const Suite& suite) {
  std::vector<Detail> ranked = rank_tags(writer, source.intents.front().details);
  JsonOutput funnel;
  writer.write([&] { return writer.prompt().fill("funnel", {{"profile", profile_json(ranked)}}); },
               object_schema(
                   {{"pairs", list_schema(object_schema(
                                  {{"tags", list_schema(kText)}, {"question", kText}, {"answer", kText}}))}}),
               [&](const Json& reply) { funnel = read_funnel(reply, ranked); });
  const Suite one{.kind = suite.kind,
                  .instructions = suite.instructions,
                  .tasks = {recovery_task(source, {.kind = suite.kind, .details = ranked})}};
  JsonOutput line = JsonOutput::parse(custom::write_task_lines(one, {0}));
  line["meta"] = {{"writer", writer.identity()}, {"funnel", funnel}};
  return one_line(line);
}

}  // namespace querist::synthesis
