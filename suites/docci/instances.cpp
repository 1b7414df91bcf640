#include "suites/docci/instances.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "harness/core/errors.hpp"
#include "harness/core/random.hpp"
#include "harness/core/simulators.hpp"
#include "harness/io/json_output.hpp"
#include "metrics/text/unicode.hpp"
#include "suites/common/recovery_scores.hpp"

namespace querist::docci {
namespace {

Task make_task(std::string id, std::string source, std::string request, Intent intent) {
  intent.kind = TaskKind::kDetails;
  return recovery_task(
      {.id = std::move(id), .cluster = std::move(source), .prompt = {.request = std::move(request)}},
      std::move(intent));
}

}  // namespace

Task read_instance(const Json& record) {
  if (const std::optional<Json> format = record.find("format"); format && format->integer() != 1) {
    format->fail("this Querist reads format 1; use a newer one");
  }
  Intent intent{.description = record["full_spec"].text()};
  std::map<std::string, std::size_t> positions;
  for (const Json& detail : record["details"].items()) {
    if (!positions.emplace(detail["id"].id(), intent.details.size()).second) {
      detail["id"].fail("two details have this id");
    }
    intent.details.push_back({.text = detail["text"].text(),
                              .category = detail["category"].text(),
                              .question = detail["check"].text(),
                              .importance = detail["importance"].number(),
                              .hidden = false});
  }
  const Json redacted = record["redacted_ids"];
  for (const Json& id : redacted.items()) {
    if (!positions.contains(id.id())) {
      id.fail(fmt::format("no detail has the id {}", quote(id.id())));
    }
    intent.details[positions[id.id()]].hidden = true;
  }
  if (hidden_count(intent) == 0) {
    redacted.fail("an instance must hide at least one detail");
  }
  return make_task(record["instance_id"].id(), record["source_id"].id(), record["eroded_prompt"].text(),
                   std::move(intent));
}

Task build_instance(const std::string& source, const std::string& description, std::vector<Detail> details,
                    std::size_t seed, std::size_t most_hidden) {
  Random random(fmt::format("{}:{}", seed, source));
  const std::size_t k = 1 + random.below(std::min(most_hidden, details.size() - 1));
  std::vector<Detail*> stated;
  std::vector<double> weights;
  for (Detail& detail : details) {
    stated.push_back(&detail);
    weights.push_back(weight(detail));
  }
  for (std::size_t drawn = 0; drawn < k; ++drawn) {
    const auto pick = static_cast<std::ptrdiff_t>(random.weighted(weights));
    stated.begin()[pick]->hidden = true;
    stated.erase(stated.begin() + pick);
    weights.erase(weights.begin() + pick);
  }
  Strings request;
  for (const Detail* detail : stated) {
    request.push_back(detail->text);
  }
  return make_task(fmt::format("{}.k{}", source, k), source, join(request, " "),
                   {.description = description, .details = std::move(details)});
}

std::string instance_line(const Task& task, const std::string& split, const std::string& writer) {
  const Intent& intent = task.intents.front();
  JsonOutput details = JsonOutput::array();
  std::vector<std::size_t> redacted;
  for (const Detail& detail : intent.details) {
    if (detail.hidden) {
      redacted.push_back(details.size());
    }
    details.push_back({{"id", details.size()},
                       {"text", detail.text},
                       {"category", detail.category},
                       {"importance", plain_number(detail.importance)},
                       {"check", detail.question}});
  }
  return one_line({{"format", 1},
                   {"instance_id", task.id},
                   {"task", "image-gen"},
                   {"source_id", task.cluster},
                   {"full_spec", intent.description},
                   {"details", details},
                   {"redacted_ids", redacted},
                   {"eroded_prompt", task.prompt.request},
                   {"split", split},
                   {"writer", writer}});
}

}  // namespace querist::docci
