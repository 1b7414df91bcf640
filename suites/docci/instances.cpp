#include "suites/docci/instances.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "harness/core/errors.hpp"
#include "harness/core/random.hpp"
#include "harness/core/simulators.hpp"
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
  Strings details;
  Strings redacted;
  for (const Detail& detail : intent.details) {
    const std::string id = std::to_string(details.size());
    details.push_back(fmt::format(R"({{"id":{},"text":{},"category":{},"importance":{},"check":{}}})", id,
                                  json_text(detail.text), json_text(detail.category), detail.importance,
                                  json_text(detail.question)));
    if (detail.hidden) {
      redacted.push_back(id);
    }
  }
  return fmt::format(
      R"({{"format":1,"instance_id":{},"task":"image-gen","source_id":{},"full_spec":{},"details":[{}],)"
      R"("redacted_ids":[{}],"eroded_prompt":{},"split":{},"writer":{}}}{})",
      json_text(task.id), json_text(task.cluster), json_text(intent.description), join(details, ","),
      join(redacted, ","), json_text(task.prompt.request), json_text(split), json_text(writer), '\n');
}

}  // namespace querist::docci
