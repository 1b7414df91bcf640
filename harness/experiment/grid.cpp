#include "harness/experiment/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/experiment/checkpoints.hpp"
#include "harness/experiment/stage.hpp"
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
std::vector<Cell> completed(const Catalogs& catalogs, std::vector<Cell> cells, const Warn& warn) {
  std::set<std::string> known;
  for (const Cell& cell : cells) {
    for (const auto& [key, spec] : available_options(catalogs, cell.settings)) {
      known.insert(key);
    }
  }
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

/// Throws if two cells give one name and revision to two addresses, whose replies the cache would mix.
void check_distinct_models(std::span<const Cell> cells) {
  std::map<std::vector<std::string>, std::string> seen;
  for (const Cell& cell : cells) {
    for (const auto& [role, spec] : specs_by_role(cell.settings)) {
      const std::string revision = revision_of(cell.settings, role);
      const std::string& first =
          seen.try_emplace({role, spec.without_address(), revision}, spec.text()).first->second;
      if (!revision.empty() && first != spec.text()) {
        throw InputError(
            fmt::format("{} and {} have one name and revision, so each would get the other's kept replies; "
                        "serve them under different names, or run them apart with different revisions",
                        quote(first), quote(spec.text())));
      }
    }
  }
}

}  // namespace

Grid grid_of(const Catalogs& catalogs, const GridRequest& request, const Warn& warn) {
  Grid grid{.experiment = request.experiment.empty() ? Experiment{}
                                                     : parse_experiment(read_document(request.experiment))};
  Experiment& experiment = grid.experiment;
  check_names(catalogs, experiment);
  const std::vector<Cell> cells =
      expand(experiment, given_flags(request.axes, request.options, request.tags));
  if (std::ranges::any_of(cells, [](const Cell& cell) { return cell.settings.policy.empty(); })) {
    throw InputError("--policy is required; `querist list` shows the choices");
  }
  grid.cells = completed(catalogs, cells, warn);
  grid.has_subfolders = !request.experiment.empty() || cells.size() > 1;
  check_distinct_models(grid.cells);
  experiment.out = request.out.empty() ? experiment.out : request.out;
  experiment.threads = request.threads > 0 ? request.threads : experiment.threads;
  experiment.concurrency = request.concurrency > 0 ? request.concurrency : experiment.concurrency;
  return grid;
}

}  // namespace querist
