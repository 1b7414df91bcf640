#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "harness/experiment/observer.hpp"
#include "harness/experiment/stage.hpp"
#include "harness/models/model_pool.hpp"
#include "harness/store/outputs.hpp"
#include "harness/store/reuse.hpp"
#include "harness/store/run_log.hpp"
#include "harness/store/run_result.hpp"
#include "harness/store/run_writer.hpp"

namespace querist {

/// How a run is carried out. A count of 0 is the default.
struct RunnerOptions {
  int threads = 0;
  int concurrency = 0;
  bool retry_failed = false;
  /// A run, or a folder of runs, whose calls stand in for the servers.
  std::string replay;
  Reuse reuse;
  /// Null for no limit.
  std::shared_ptr<models::CostBudget> budget;
};

/// Throws if the reference cannot do its work, and then leaves an unused folder free for the mended command.
void check_reference(const World& world, RunWriter& writer);

/// Carries out runs, one after another. A plugin or a checkpoint stays up while they use it, since loading a
/// model is slow.
class Runner {
 public:
  Runner(const Catalogs& catalogs, RunnerOptions options, Observer observer);

  /// Takes complete settings, and plays what the folder lacks. `before_writing` is called once nothing but
  /// the playing can fail, and before anything is changed.
  RunResult run(const Settings& settings, const std::filesystem::path& folder,
                const std::function<void()>& before_writing);

  /// Counts the calls that the whole run could make. It makes none, and writes nothing.
  [[nodiscard]] RunResult dry_run(const Settings& settings) const;

 private:
  [[nodiscard]] std::vector<std::filesystem::path> replayed_runs(const Settings& settings,
                                                                 const std::filesystem::path& folder) const;
  Player player_for(const Settings& settings, const World& world);
  void schedule(const Settings& settings, const World& world, const Player& player, std::size_t jobs,
                const std::string& label, const std::function<void(std::size_t)>& work) const;

  const Catalogs* catalogs_;
  RunnerOptions options_;
  Observer observer_;
  RunLog log_;
  /// The SPEC and options that `plugin_` was started with.
  std::string plugin_key_;
  std::optional<Player> plugin_;
  std::shared_ptr<models::Connections> checkpoints_ = std::make_shared<models::Connections>();
};

}  // namespace querist
