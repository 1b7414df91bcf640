#pragma once

#include <optional>

#include "harness/checkpoints/provenance.hpp"
#include "harness/checkpoints/tensorboard.hpp"
#include "harness/checkpoints/training_log.hpp"
#include "harness/store/work_folder.hpp"
#include "policies/neural/model/team.hpp"

namespace querist::neural {

/// The files of one training, locked against a second training. Only a team's leader writes them: for the
/// other processes, the functions that would write change nothing on the disk.
class TrainingFolder {
 public:
  /// Throws an InputError if the folder holds anything but a training with these very settings. `defaults`
  /// stand in for those that it did not record.
  TrainingFolder(const std::filesystem::path& path, const OptionValues& settings,
                 const OptionValues& defaults, const Team& team);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path state_file() const { return path_ / "state.safetensors"; }
  [[nodiscard]] std::filesystem::path checkpoint(std::size_t step) const;
  [[nodiscard]] bool is_finished() const;

  [[nodiscard]] const std::vector<checkpoints::LogRecord>& log() const { return log_; }
  /// Drops the records from this step on, which a killed training left beyond its saved state.
  void rewind(std::size_t step);
  void record(const checkpoints::LogRecord& record);
  /// Makes the folder itself a checkpoint, the same as that step's.
  void finish(std::size_t step) const;

 private:
  std::filesystem::path path_;
  /// Only the leader has it.
  std::optional<WorkFolder> claim_;
  std::vector<checkpoints::LogRecord> log_;
  /// Set by `rewind`, so a finished training's events are left as they are.
  std::optional<checkpoints::TensorBoardLog> events_;
};

}  // namespace querist::neural
