#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/core/options.hpp"
#include "harness/core/rules.hpp"
#include "harness/io/document.hpp"

namespace querist {

/// The version of manifest.json and summary.json. Every earlier one is read too.
constexpr int kRunFormat = 2;

/// Every `count`th task of a run, starting at `index`, with all its repeats.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;

  /// From "I/N".
  static std::optional<Shard> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::size_t share_of(std::size_t tasks) const { return (tasks + count - 1 - index) / count; }

  bool operator==(const Shard&) const = default;
};

constexpr std::size_t kMostShards = 100'000;

/// One suite, policy and condition. The fields are `querist run`'s flags.
struct Settings {
  std::string suite;
  std::string policy;
  std::string user = "semantic";
  std::string judge = "semantic";
  std::string reference;
  std::string embedder;
  std::string renderer;
  std::string patience = "patient";
  std::string ask = "open";
  std::optional<int> max_questions;
  std::string data;
  std::string split;
  std::optional<int> limit;
  std::string tasks;
  std::uint64_t seed = 42;
  int repeats = 1;
  std::string name;
  std::map<std::string, std::string> tags;
  /// By "PART.OPTION".
  OptionValues options;
  std::optional<Shard> shard;
  std::string encoding;

  bool operator==(const Settings&) const = default;
};

/// The parts that score a dialogue and take no part in it. All but the judge may be empty.
constexpr auto kScoringParts =
    std::to_array<std::pair<const char*, std::string Settings::*>>({{"judge", &Settings::judge},
                                                                    {"reference", &Settings::reference},
                                                                    {"embedder", &Settings::embedder},
                                                                    {"renderer", &Settings::renderer}});

struct Manifest {
  /// With every default filled in.
  Settings settings;
  /// The options that say how its parts are run. `settings` has the others.
  OptionValues operation;
  std::string version;
  std::string protocol;
  std::string headline;
  /// Runs can be ranked together only where this is equal.
  std::string signature;
  /// By the start of their names, what the metrics of the optional parts depend on besides.
  std::map<std::string, std::string> measures;
  std::string policy_identity;
  bool privileged = false;
  std::string data_fingerprint;
  std::map<std::string, std::string> data_checksums;
  /// These two are of the whole run, in a shard too.
  std::size_t task_count = 0;
  std::string tasks_fingerprint;
  /// The tasks of the split that they were chosen from, or 0 where that was not recorded.
  std::size_t tasks_available = 0;
  /// A data file has an official name, but not the official checksum.
  bool data_is_altered = false;
  Rules rules;

  bool operator==(const Manifest&) const = default;
};

/// Those that its folder holds once it is finished.
std::size_t episode_count(const Manifest& manifest);

std::string manifest_json(const Manifest& manifest);
Manifest parse_manifest(const Document& document);

/// The SPEC of each part that a model can play.
std::map<std::string, std::string> specs_by_role(const Settings& settings);

/// The roles that may be played by other weights or code today than in this run: served models and plugins
/// that declare no revision. A built-in part, a checkpoint and stored predictions are known by their content.
std::set<std::string> unknown_roles(const Manifest& manifest);

/// A model is the same wherever it is served.
std::string without_address(const std::string& spec);
/// By flag, as in "--seed" and "--set suite.seed". Paths are left out.
std::map<std::string, std::string> named_settings(const Settings& settings);

/// Whether one of those flags is part of the environment signature.
bool shapes_environment(const std::string& flag);

/// Each way in which `wanted` is another run than `stored`, by name. Files that only moved are no change.
std::vector<std::string> changes(const Manifest& stored, const Manifest& wanted);

/// Its --name, or else its SPEC without a server's address.
std::string policy_label(const Settings& settings);
/// Such as "open, patient".
std::string condition_label(const Settings& settings);

}  // namespace querist
