#pragma once

#include <cstddef>
#include <vector>

#include "harness/experiment/catalogs.hpp"
#include "harness/models/model_pool.hpp"
#include "harness/store/manifest.hpp"

// Builds the parts that settings name. The shortest way from settings to an episode is:
//
//   const Settings settings = complete(catalogs, {.suite = "docci", .policy = "baseline"});
//   const World world = make_stage(catalogs, settings, warn).world;
//   const Player player = make_player(catalogs, settings, {.world = world, .warn = warn});
//   const Episode episode = play(world, player, world.suite.tasks.front(), 0);
namespace querist {

/// The options of the parts that the settings name, by "PART.OPTION". Throws for an unknown name.
std::map<std::string, OptionSpec> available_options(const Catalogs& catalogs, const Settings& settings);

/// Checks every name and option, and fills in the defaults.
Settings complete(const Catalogs& catalogs, Settings settings);

/// A world, and the manifest of a run in it, as far as that does not depend on the policy and the tasks.
struct Stage {
  World world;
  Manifest manifest;
};

/// Takes complete settings, and loads their data. A stored run gives its own rules in place of today's.
/// Stages that are given the same `checkpoints` load each checkpoint once.
Stage make_stage(const Catalogs& catalogs, const Settings& settings, const Warn& warn,
                 const Rules& rules = {}, std::shared_ptr<models::Connections> checkpoints = nullptr);

/// Gets the models of a world's roles ready, and keeps their replies in the folder, or with none for as long
/// as the world lasts. The budget may be null.
void prepare_models(const World& world, const std::filesystem::path& folder,
                    const std::shared_ptr<models::CostBudget>& budget);

/// Fills in the request's setup from the settings.
Player make_player(const Catalogs& catalogs, const Settings& settings, PlayerRequest request);

/// The positions of the tasks that --limit or --tasks choose.
std::vector<std::size_t> choose_tasks(const Settings& settings, const Suite& suite);

/// Adds to a manifest what depends on the choice of tasks.
void describe_tasks(Manifest& manifest, const Suite& suite, const std::vector<std::size_t>& tasks);

}  // namespace querist
