#include "cli/grid.hpp"

#include <algorithm>
#include <set>

#include "cli/assembly.hpp"
#include "cli/checkpoints.hpp"
#include "cli/console.hpp"
#include "cli/revisions.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

/// A misspelt name in [suites] or [[exclude]] would otherwise just match nothing.
void check_names(const Catalogs& catalogs, const Experiment& experiment) {
  for (const auto& [suite, axes] : experiment.suites) {
    std::ignore = catalogs.suites.find(suite);
  }
  for (const Axes& exclusion : experiment.exclusions) {
    Experiment excluded{.axes = exclusion};
    excluded.axes.try_emplace("suite", Strings{catalogs.suites.entries().front().listing.name});
    for (Cell& cell : expand(excluded, {})) {
      cell.settings.options.clear();
      complete(catalogs, cell.settings);
    }
  }
}

/// Checks every cell before any runs. An option applies to the cells whose parts have it, and cells that
/// come out equal, as `none` does for every patience, run once.
std::vector<Cell> completed(const Catalogs& catalogs, std::vector<Cell> cells) {
  std::set<std::string> known;
  for (const Cell& cell : cells) {
    for (const auto& [key, spec] : available_options(catalogs, cell.settings)) {
      known.insert(key);
    }
  }
  const Warn warn = make_warner();
  std::vector<Cell> distinct;
  for (Cell& cell : cells) {
    const auto own = available_options(catalogs, cell.settings);
    std::erase_if(cell.settings.options, [&](const auto& option) {
      return known.contains(option.first) && !own.contains(option.first);
    });
    prompt_as_trained(cell.settings, warn);
    cell.settings = complete(catalogs, cell.settings);
    pin_checkpoints(cell.settings, warn);
    if (std::ranges::find(distinct, cell.settings, &Cell::settings) == distinct.end()) {
      distinct.push_back(std::move(cell));
    }
  }
  return distinct;
}

}  // namespace

Grid grid_of(const Catalogs& catalogs, const GridArguments& arguments) {
  Grid grid{.experiment = arguments.experiment.empty()
                              ? Experiment{}
                              : parse_experiment(read_document(arguments.experiment))};
  Experiment& experiment = grid.experiment;
  check_names(catalogs, experiment);
  const std::vector<Cell> cells =
      expand(experiment, given_flags(arguments.axes, arguments.options, arguments.tags));
  if (std::ranges::any_of(cells, [](const Cell& cell) { return cell.settings.policy.empty(); })) {
    throw InputError("--policy is required; `querist list` shows the choices");
  }
  grid.cells = completed(catalogs, cells);
  grid.has_subfolders = !arguments.experiment.empty() || cells.size() > 1;
  check_distinct_models(grid.cells);
  experiment.out = arguments.out.empty() ? experiment.out : arguments.out;
  experiment.threads = arguments.threads > 0 ? arguments.threads : experiment.threads;
  experiment.concurrency = arguments.concurrency > 0 ? arguments.concurrency : experiment.concurrency;
  return grid;
}

}  // namespace querist
