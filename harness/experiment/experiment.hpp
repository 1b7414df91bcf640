#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harness/core/settings.hpp"
#include "harness/experiment/toml.hpp"

// An experiment is a grid of settings, from a TOML file and from flags. These functions read it, and expand
// it into cells; grid.hpp checks those against the catalogs.
namespace querist {

constexpr int kMostThreads = 4096;

struct GridFlag {
  std::string_view name;
  std::string_view help;
};

/// The flags of `querist run` that can span a grid. An experiment file has the same keys.
std::vector<GridFlag> grid_flags();

constexpr std::string_view kNotInRecipes = "policy repeats name embedder renderer answerer";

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

/// Reads the keys of a table that are among `flags`. Any other key must be among those that the caller has
/// `handled` itself.
Axes read_axes(const Toml& table, const std::vector<std::string>& flags,
               const std::vector<std::string>& handled);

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

/// The settings of flags that may span no grid, for a command that needs a world and no policy.
Settings only_cell(const Axes& flags);

}  // namespace querist
