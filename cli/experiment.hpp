#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harness/io/document.hpp"
#include "harness/store/manifest.hpp"

namespace querist {

constexpr int kMostThreads = 4096;
/// The episodes that wait on a model's server at once, unless --concurrency says otherwise.
constexpr int kUsualConcurrency = 16;

struct GridFlag {
  std::string_view name;
  std::string_view help;
};

/// The flags of `querist run` that can span a grid. An experiment file has the same keys.
constexpr auto kGridFlags = std::to_array<GridFlag>({
    {"suite", "The benchmark; see `querist list`"},
    {"policy", "baseline, voi, oracle, predictions:FILE, llm:MODEL, exec:COMMAND or native:LIBRARY.so"},
    {"ask", "open (default): the policy decides; fixed: it must ask k questions; none"},
    {"patience", "patient (default), impatient or satisficing"},
    {"user", "semantic (default), llm:MODEL, human or scripted"},
    {"judge", "The judge of descriptions: semantic (default), llm:MODEL or lexical"},
    {"reference", "llm:MODEL, whose log-likelihoods give information gain"},
    {"embedder", "llm:MODEL or exec:COMMAND, whose embeddings give similarity gain"},
    {"renderer", "llm:MODEL or exec:COMMAND, which draws descriptions for the embedder"},
    {"max-questions", "Overrides the cap, which is k when fixed and 2k when open"},
    {"data", "A data file or folder (default: $QUERIST_DATA/SUITE, then the fetched data)"},
    {"encoding", "The encoding of any data, predictions or list of tasks that is not UTF-8"},
    {"split", "The split; sample is the bundled one"},
    {"limit", "Runs a seeded, stratified sample of this many tasks"},
    {"tasks", "Runs the tasks whose ids this file lists, one a line"},
    {"seed", "Seeds intents and patience (default: 42)"},
    {"repeats", "Episodes for each task (default: 1)"},
    {"name", "A label for tables"},
});

constexpr std::string_view kNotInRecipes = "policy repeats name embedder renderer";

/// Values by flag. "set.PART.OPTION" and "tag.KEY" stand for --set and --tag.
using Axes = std::map<std::string, std::vector<std::string>>;

/// sbatch's long options, by name. A switch has the value "true" or "false".
using SlurmOptions = std::map<std::string, std::string>;

/// An experiment's [slurm] table, which only `querist submit` reads.
struct SlurmTable {
  SlurmOptions options;
  SlurmOptions merge_options;
  /// Lines of shell that each job starts with.
  std::vector<std::string> setup;
};

struct Experiment {
  Axes axes;
  /// By suite: axes that replace the common ones.
  std::map<std::string, Axes> suites;
  /// A cell is left out if it matches every key of one of these.
  std::vector<Axes> exclusions;
  std::string out;
  int threads = 0;
  int concurrency = 0;
  SlurmTable slurm;
};

/// Reads TOML, and expands ${NAME} and ${NAME:-DEFAULT} in its strings.
Experiment parse_experiment(const Document& document);

/// A recipe is an experiment whose policy is its `model`, and whose own tables are options.
Experiment parse_recipe(const Document& document);

/// The flags that were given, and each --set and --tag.
Axes given_flags(Axes flags, const std::vector<std::string>& options,
                 const std::vector<std::string>& tags = {});

/// Adds "KEY=VALUE" under "`prefix`.KEY".
void add_assignment(Axes& axes, std::string_view prefix, const std::string& assignment);

struct Cell {
  Settings settings;
  /// A name for its subfolder, from the settings that tell the cells apart.
  std::string folder;
};

/// Every cell of the grid. `flags` override the experiment's axes.
std::vector<Cell> expand(const Experiment& experiment, const Axes& flags);

/// The settings of flags that may span no grid.
Settings only_cell(const Axes& flags);

}  // namespace querist
