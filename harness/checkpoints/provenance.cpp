#include "harness/checkpoints/provenance.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "harness/io/json_output.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::checkpoints {
namespace {

BySuite read_clusters(const Json& object) {
  BySuite clusters;
  for (const auto& [suite, ids] : object.members()) {
    const Strings texts = ids.texts();
    clusters[suite].insert(texts.begin(), texts.end());
  }
  return clusters;
}

SeenTasks read_seen(const Json& root, const std::string& name) {
  const std::optional<Json> contents = root.find(name + "_contents");
  SeenTasks seen{.clusters = read_clusters(root[name]),
                 .contents = contents ? read_clusters(*contents) : BySuite{}};
  for (const auto& [suite, ids] : seen.clusters) {
    seen.contents.try_emplace(suite, std::set<std::string>{kByIdAlone});
  }
  return seen;
}

}  // namespace

void Provenance::inherit(const Provenance& earlier) {
  for (const auto field : {&Provenance::trained_on, &Provenance::validated_on}) {
    for (const auto kind : {&SeenTasks::clusters, &SeenTasks::contents}) {
      for (const auto& [suite, items] : earlier.*field.*kind) {
        (this->*field.*kind)[suite].insert(items.begin(), items.end());
      }
    }
  }
}

OptionSpec on_trained_option() {
  return {.name = "on_trained",
          .fallback = "refuse",
          .about = "score runs a checkpoint on tasks that it was trained on, and marks the run as privileged",
          .choices = {"refuse", "score"},
          .operational = true};
}

std::string provenance_json(const Provenance& provenance) {
  return pretty({{"format", kTrainingFormat},
                 {"base", provenance.base_identity},
                 {"step", provenance.step},
                 {"settings", provenance.settings},
                 {"trained_on", provenance.trained_on.clusters},
                 {"validated_on", provenance.validated_on.clusters},
                 {"trained_on_contents", provenance.trained_on.contents},
                 {"validated_on_contents", provenance.validated_on.contents}});
}

void check_training_format(const Json& record) {
  if (record["format"].integer() != kTrainingFormat) {
    record["format"].fail(fmt::format("this Querist reads format {}, not {}; use a newer one",
                                      kTrainingFormat, record["format"].integer()));
  }
}

Provenance provenance_in(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / kProvenanceFile)) {
    return {};
  }
  const Json root = Json::parse(read_document(folder / kProvenanceFile));
  check_training_format(root);
  Provenance provenance{.base_identity = root["base"].text(),
                        .step = static_cast<std::size_t>(root["step"].integer()),
                        .trained_on = read_seen(root, "trained_on"),
                        .validated_on = read_seen(root, "validated_on")};
  for (const auto& [flag, value] : root["settings"].members()) {
    provenance.settings[flag] = value.text();
  }
  return provenance;
}

}  // namespace querist::checkpoints
