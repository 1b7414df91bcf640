#include <fmt/format.h>

#include <algorithm>

#include "harness/core/errors.hpp"
#include "harness/core/numbers.hpp"
#include "harness/experiment/experiment.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

void check_is_table(const Toml& value) {
  if (value.kind != Toml::Kind::kTable) {
    value.fail("expected a table, as in [suites.pacific] or [[exclude]]");
  }
}

const std::vector<Toml>& members_of(const Toml& table) {
  check_is_table(table);
  return table.children;
}

Experiment read_pace(const Toml& root) {
  Experiment experiment;
  if (const Toml* out = root.find("out")) {
    experiment.out = out->scalar();
  }
  for (const auto& [key, count] :
       {std::pair{"threads", &experiment.threads}, std::pair{"concurrency", &experiment.concurrency}}) {
    if (const Toml* value = root.find(key)) {
      *count = parse_number<int>(value->scalar()).value_or(0);
      if (*count < 1 || *count > kMostThreads) {
        value->fail(fmt::format("{} must be a whole number from 1 to {}", key, kMostThreads));
      }
    }
  }
  return experiment;
}

SlurmTable read_slurm(const Toml& table) {
  SlurmTable slurm;
  for (const Toml& value : members_of(table)) {
    if (value.key == "merge") {
      for (const Toml& option : members_of(value)) {
        slurm.merge_options[option.key] = option.scalar();
      }
    } else if (value.key == "setup") {
      // Their variables are the job's shell's to expand.
      std::ranges::transform(value.items(), std::back_inserter(slurm.setup), [](const Toml* line) {
        return line->kind == Toml::Kind::kString ? line->text : line->scalar();
      });
    } else {
      slurm.options[value.key] = value.scalar();
    }
  }
  return slurm;
}

/// Nested tables flatten to dotted keys.
void add_axis(Axes& axes, const std::string& key, const Toml& value) {
  if (value.kind == Toml::Kind::kTable) {
    for (const Toml& member : value.children) {
      add_axis(axes, key + "." + member.key, member);
    }
    return;
  }
  for (const Toml* item : value.items()) {
    if (key == "set" || key == "tag") {
      add_assignment(axes, key, item->scalar());
    } else {
      axes[key].push_back(item->scalar());
    }
  }
}

Strings all_flags() {
  Strings flags;
  std::ranges::transform(grid_flags(), std::back_inserter(flags),
                         [](const GridFlag& flag) { return std::string(flag.name); });
  flags.insert(flags.end(), {"set", "tag"});
  return flags;
}

}  // namespace

Axes read_axes(const Toml& table, const Strings& flags, const Strings& handled) {
  Axes axes;
  for (const Toml& value : members_of(table)) {
    const std::string key = value.key == "tags" ? "tag" : replace_all(value.key, "_", "-");
    if (std::ranges::count(handled, key) > 0) {
      continue;
    }
    if (std::ranges::count(flags, key) == 0) {
      value.fail(fmt::format("unknown key {}; choose from: {}{}{}", quote(value.key), join(flags, ", "),
                             handled.empty() ? "" : ", ", join(handled, ", ")));
    }
    if (value.kind == Toml::Kind::kTable && !is_one_of(key, "set tag")) {
      value.fail(fmt::format("{} takes a value or a list; options go under [set]{}", key,
                             flags == all_flags() ? ", and a suite's own keys under [suites.NAME]" : ""));
    }
    add_axis(axes, key, value);
  }
  return axes;
}

Experiment parse_experiment(const Document& document) {
  const Toml root = Toml::parse(document);
  Experiment experiment = read_pace(root);
  if (const Toml* suites = root.find("suites")) {
    for (const Toml& suite : members_of(*suites)) {
      experiment.suites[suite.key] = read_axes(suite, all_flags(), {});
    }
  }
  if (const Toml* exclusions = root.find("exclude")) {
    for (const Toml* exclusion : exclusions->items()) {
      experiment.exclusions.push_back(read_axes(*exclusion, all_flags(), {}));
    }
  }
  if (const Toml* slurm = root.find("slurm")) {
    experiment.slurm = read_slurm(*slurm);
  }
  experiment.axes =
      read_axes(root, all_flags(), {"out", "threads", "concurrency", "suites", "exclude", "slurm"});
  return experiment;
}

Experiment parse_recipe(const Document& document) {
  const Toml root = Toml::parse(document);
  const Strings tables{"train", "lora", "warm-start", "reinforce", "cigask", "funnel", "validation"};
  Strings handled{"recipe", "model", "out", "threads"};
  handled.insert(handled.end(), tables.begin(), tables.end());
  Experiment experiment = read_pace(root);
  experiment.axes = read_axes(root, all_flags(), handled);
  for (const Toml& value : root.children) {
    if (is_one_of(value.key, kNotInRecipes) || value.key.starts_with("tag")) {
      value.fail(fmt::format("{} does not apply to a training", value.key));
    } else if (std::ranges::count(tables, replace_all(value.key, "_", "-")) > 0) {
      check_is_table(value);
      add_axis(experiment.axes, "set." + replace_all(value.key, "-", "_"), value);
    }
  }
  for (const auto& [key, axis] : {std::pair{"recipe", "set.train.recipe"}, std::pair{"model", "policy"}}) {
    const Toml* value = root.find(key);
    if (value == nullptr) {
      throw InputError(fmt::format("{}: the key {} is missing", document.name, quote(key)));
    }
    for (const Toml* item : value->items()) {
      experiment.axes[axis].push_back((value->key == "model" ? "llm:" : "") + item->scalar());
    }
  }
  return experiment;
}

}  // namespace querist
