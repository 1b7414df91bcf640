#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "cli/experiment.hpp"
#include "harness/core/errors.hpp"
#include "harness/core/numbers.hpp"
#include "harness/io/files.hpp"
#include "harness/io/limits.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

class ExperimentReader {
 public:
  explicit ExperimentReader(const Document& document) : document_(&document) {}

  [[nodiscard]] Experiment read(const toml::table& root) const {
    Experiment experiment = read_pace(root);
    if (const toml::node* suites = root.get("suites")) {
      for (const auto& [suite, axes] : table(*suites)) {
        experiment.suites[std::string(suite.str())] = read_axes(table(axes), {});
      }
    }
    if (const toml::node* exclusions = root.get("exclude")) {
      for (const toml::node* exclusion : items(*exclusions)) {
        experiment.exclusions.push_back(read_axes(table(*exclusion), {}));
      }
    }
    if (const toml::node* slurm = root.get("slurm")) {
      experiment.slurm = read_slurm(table(*slurm));
    }
    experiment.axes = read_axes(root, {"out", "threads", "concurrency", "suites", "exclude", "slurm"});
    return experiment;
  }

  [[nodiscard]] Experiment read_recipe(const toml::table& root) const {
    const Strings tables{"train", "lora", "warm-start", "reinforce", "cigask", "validation"};
    Strings handled{"recipe", "model", "out", "threads"};
    handled.insert(handled.end(), tables.begin(), tables.end());
    Experiment experiment = read_pace(root);
    experiment.axes = read_axes(root, handled);
    for (const auto& [name, node] : root) {
      if (is_one_of(name.str(), kNotInRecipes) || name.str().starts_with("tag")) {
        fail(node, fmt::format("{} does not apply to a training", name.str()));
      } else if (std::ranges::count(tables, replace_all(name.str(), "_", "-")) > 0) {
        add_axis(experiment.axes, "set." + replace_all(name.str(), "-", "_"), table(node));
      }
    }
    for (const auto& [key, axis] : {std::pair{"recipe", "set.train.recipe"}, std::pair{"model", "policy"}}) {
      if (!root.contains(key)) {
        throw InputError(fmt::format("{}: the key {} is missing", document_->name, quote(key)));
      }
      for (const toml::node* item : items(*root.get(key))) {
        experiment.axes[axis].push_back((std::string_view(key) == "model" ? "llm:" : "") + scalar(*item));
      }
    }
    return experiment;
  }

 private:
  [[nodiscard]] Experiment read_pace(const toml::table& root) const {
    Experiment experiment;
    if (const toml::node* out = root.get("out")) {
      experiment.out = scalar(*out);
    }
    for (const auto& [key, count] :
         {std::pair{"threads", &experiment.threads}, std::pair{"concurrency", &experiment.concurrency}}) {
      if (const toml::node* node = root.get(key)) {
        *count = parse_number<int>(scalar(*node)).value_or(0);
        if (*count < 1 || *count > kMostThreads) {
          fail(*node, fmt::format("{} must be a whole number from 1 to {}", key, kMostThreads));
        }
      }
    }
    return experiment;
  }

  [[nodiscard]] SlurmTable read_slurm(const toml::table& source) const {
    SlurmTable slurm;
    for (const auto& [name, node] : source) {
      if (name == "merge") {
        for (const auto& [own_name, value] : table(node)) {
          slurm.merge_options[std::string(own_name.str())] = scalar(value);
        }
      } else if (name == "setup") {
        // Their variables are the job's shell's to expand.
        std::ranges::transform(items(node), std::back_inserter(slurm.setup), [&](const toml::node* line) {
          return line->is_string() ? line->as_string()->get() : scalar(*line);
        });
      } else {
        slurm.options[std::string(name.str())] = scalar(node);
      }
    }
    return slurm;
  }

  [[noreturn]] void fail(const toml::node& node, std::string_view cause) const {
    document_->fail(node.source().begin.line, cause);
  }

  [[nodiscard]] const toml::table& table(const toml::node& node) const {
    if (!node.is_table()) {
      fail(node, "expected a table, as in [suites.pacific] or [[exclude]]");
    }
    return *node.as_table();
  }

  [[nodiscard]] std::vector<const toml::node*> items(const toml::node& node) const {
    if (!node.is_array()) {
      return {&node};
    }
    std::vector<const toml::node*> nodes;
    for (const toml::node& item : *node.as_array()) {
      nodes.push_back(&item);
    }
    if (nodes.empty()) {
      fail(node, "the list is empty");
    }
    return nodes;
  }

  [[nodiscard]] std::string with_variables(const toml::node& node, std::string_view text) const {
    std::string result;
    for (std::size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
      const std::size_t end = text.find('}', start);
      if (end == std::string_view::npos) {
        fail(node, "${ is never closed");
      }
      const std::string_view inside = text.substr(start + 2, end - start - 2);
      const std::size_t fallback = inside.find(":-");
      const std::optional<std::string> value = environment_variable(std::string(inside.substr(0, fallback)));
      if (!value && fallback == std::string_view::npos) {
        fail(node, fmt::format("the environment variable {} is not set", inside));
      }
      result += text.substr(0, start);
      result += value ? *value : std::string(inside.substr(fallback + 2));
      text.remove_prefix(end + 1);
    }
    return result + std::string(text);
  }

  [[nodiscard]] std::string scalar(const toml::node& node) const {
    if (const auto* text = node.as_string()) {
      return with_variables(node, text->get());
    }
    if (const auto* number = node.as_integer()) {
      return std::to_string(number->get());
    }
    if (const auto* number = node.as_floating_point()) {
      return fmt::format("{}", number->get());
    }
    if (const auto* truth = node.as_boolean()) {
      return truth->get() ? "true" : "false";
    }
    fail(node, "expected a string or a number, or a list of them");
  }

  /// Nested tables flatten to dotted keys.
  void add_axis(Axes& axes, const std::string& key, const toml::node& node) const {
    if (const toml::table* nested = node.as_table()) {
      if (std::cmp_greater(std::ranges::count(key, '.'), kDeepestNesting)) {
        fail(node, fmt::format("nested over {} deep, which is the limit", kDeepestNesting));
      }
      for (const auto& [name, value] : *nested) {
        add_axis(axes, fmt::format("{}.{}", key, name.str()), value);
      }
      return;
    }
    for (const toml::node* item : items(node)) {
      if (key == "set" || key == "tag") {
        add_assignment(axes, key, scalar(*item));
      } else {
        axes[key].push_back(scalar(*item));
      }
    }
  }

  [[nodiscard]] Axes read_axes(const toml::table& source, const Strings& handled) const {
    Strings valid;
    std::ranges::transform(kGridFlags, std::back_inserter(valid),
                           [](const GridFlag& flag) { return std::string(flag.name); });
    const std::size_t flags = valid.size();
    valid.insert(valid.end(), {"set", "tag"});
    valid.insert(valid.end(), handled.begin(), handled.end());
    Axes axes;
    for (const auto& [name, node] : source) {
      const std::string key = name == "tags" ? "tag" : replace_all(name.str(), "_", "-");
      const auto position = static_cast<std::size_t>(std::ranges::find(valid, key) - valid.begin());
      if (position == valid.size()) {
        fail(node, fmt::format("unknown key {}; choose from: {}", quote(name.str()), join(valid, ", ")));
      }
      if (position < flags && node.is_table()) {
        fail(node, fmt::format("{} takes a value or a list; options go under [set], and a suite's own keys "
                               "under [suites.NAME]",
                               key));
      }
      if (std::ranges::find(handled, key) == handled.end()) {
        add_axis(axes, key, node);
      }
    }
    return axes;
  }

  const Document* document_;
};

toml::table parse_toml(const Document& document) {
  // The library bounds the nesting of values, but not that of dotted keys, and each level takes stack.
  constexpr std::ptrdiff_t kMostDots = 10'000;
  if (document.text.size() > kLargestExperiment || std::ranges::count(document.text, '.') > kMostDots) {
    throw InputError(fmt::format("{}: it holds over {} MiB or {} dots, which are the limits for a TOML file",
                                 document.name, kLargestExperiment / kMebibyte, kMostDots));
  }
  try {
    return toml::parse(document.text);
  } catch (const toml::parse_error& error) {
    document.fail(error.source().begin.line, fmt::format("not valid TOML: {}", error.description()));
  }
}

}  // namespace

Experiment parse_experiment(const Document& document) {
  return ExperimentReader(document).read(parse_toml(document));
}

Experiment parse_recipe(const Document& document) {
  return ExperimentReader(document).read_recipe(parse_toml(document));
}

}  // namespace querist
