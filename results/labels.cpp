#include "results/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "harness/io/data_files.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

/// The split's name. The bundled sample's is "SAMPLE", and an official file that was changed says so.
std::string split_label(const Manifest& manifest) {
  if (manifest.settings.split == kSampleSplit) {
    return "SAMPLE";
  }
  return manifest.settings.split + (manifest.data_is_altered ? " (altered)" : "");
}

bool is_fixture(const Spec& spec) { return spec == "scripted" || spec == "lexical"; }

std::string roles_label(const Settings& settings) {
  std::string label =
      fmt::format("User: {}. Judge: {}.", role_label(settings.user), role_label(settings.judge));
  for (const auto& [title, spec] : {std::pair{"Answerer", settings.answerer}, {"Scorer", settings.scorer}}) {
    label += spec.empty() ? "" : fmt::format(" {}: {}.", title, role_label(spec));
  }
  return label;
}

std::set<std::string> adaptation_notes(const std::vector<const Manifest*>& manifests) {
  std::set<std::string> notes;
  for (const Manifest* manifest : manifests) {
    for (const auto& [role, spec] : specs_by_role(manifest->settings)) {
      if (const auto found = manifest->adapted.find(role); found != manifest->adapted.end()) {
        notes.insert(fmt::format("The server of {} was sent {}.", spec.without_address(),
                                 join(Strings(found->second.begin(), found->second.end()), ", ")));
      }
    }
  }
  return notes;
}

}  // namespace

std::string role_label(const Spec& spec) {
  return spec.without_address() + (is_fixture(spec) ? " (fixture)" : "");
}

std::vector<std::string> setting_notes(const std::vector<const Manifest*>& manifests) {
  std::map<std::string, std::set<std::string>> splits_by_roles;
  for (const Manifest* manifest : manifests) {
    const Settings& settings = manifest->settings;
    const auto share = settings.options.find("suite.share");
    const bool is_part = share != settings.options.end() && share->second != "all";
    splits_by_roles[roles_label(settings)].insert(
        fmt::format("{} {}{}", manifest->suite_label(), split_label(*manifest),
                    is_part ? fmt::format(" (its {} share)", share->second) : ""));
  }
  Strings notes;
  for (const auto& [roles, splits] : splits_by_roles) {
    notes.push_back(fmt::format("Split: {}. {}", join(Strings(splits.begin(), splits.end()), ", "), roles));
  }
  std::ranges::copy(adaptation_notes(manifests), std::back_inserter(notes));
  if (std::ranges::any_of(manifests,
                          [](const Manifest* run) { return run->settings.split == kSampleSplit; })) {
    notes.emplace_back(
        "SAMPLE marks the small model-written sample that comes with Querist. Its scores are no benchmark "
        "result.");
  }
  if (std::ranges::any_of(manifests, [](const Manifest* run) {
        return is_fixture(run->settings.user) || is_fixture(run->settings.judge);
      })) {
    notes.emplace_back(
        "A fixture only matches words. It is for tests, and does not measure the skill of asking.");
  }
  return notes;
}

JsonOutput setting_json(const Manifest& manifest) {
  JsonOutput json{{"split", manifest.settings.split},
                  {"user", manifest.settings.user.without_address()},
                  {"judge", manifest.settings.judge.without_address()}};
  if (!manifest.settings.answerer.empty()) {
    json["answerer"] = manifest.settings.answerer.without_address();
  }
  if (!manifest.settings.scorer.empty()) {
    json["scorer"] = manifest.settings.scorer.text();
  }
  return json;
}

Strings telling_fields(const std::vector<Fields>& all) {
  Strings found;
  for (const Fields& own : all) {
    Strings parts;
    for (const auto& field : own) {
      // Where two runs have other kinds of judge, say, an option that only one kind has adds nothing.
      const std::string owner =
          field.first.starts_with("--set ") ? fmt::format("--{}", part_of_flag(field.first)) : "";
      const auto differs = [&](const Fields& other) {
        return other.contains(field.first)
                   ? other.at(field.first) != field.second
                   : !own.contains(owner) || !other.contains(owner) || own.at(owner) == other.at(owner);
      };
      if (!field.second.empty() && std::ranges::any_of(all, differs)) {
        parts.push_back(field.first.substr(field.first.find_last_of(" .") + 1) + "=" + field.second);
      }
    }
    found.push_back(replace_all(join(parts, ", "), "--", ""));
  }
  return found;
}

Strings with_telling_fields(Strings labels, const std::vector<Fields>& fields) {
  std::map<std::string, std::vector<std::size_t>> namesakes;
  for (std::size_t at = 0; at < labels.size(); ++at) {
    namesakes[labels[at]].push_back(at);
  }
  for (const auto& [label, places] : namesakes) {
    std::vector<Fields> own;
    std::ranges::transform(places, std::back_inserter(own), [&](std::size_t at) { return fields[at]; });
    for (std::size_t at = 0; const std::string& suffix : telling_fields(own)) {
      labels[places[at++]] += suffix.empty() ? "" : " (" + suffix + ")";
    }
  }
  return labels;
}

Fields unnamed_policy_options(const Settings& settings) {
  Fields fields = settings.options;
  std::erase_if(fields, [&](const auto& option) {
    return !settings.name.empty() || part_of_option(option.first) != "policy";
  });
  return fields;
}

std::string failures_text(std::size_t policy_errors, std::size_t truncated) {
  if (policy_errors == 0) {
    return "";
  }
  return fmt::format("{} policy error{}{}", policy_errors, policy_errors == 1 ? "" : "s",
                     truncated > 0 ? fmt::format(" ({} truncated)", truncated) : "");
}

}  // namespace querist
