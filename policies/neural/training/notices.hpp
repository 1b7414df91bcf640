#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/checkpoints/training_log.hpp"

// What a training's log says about why it may not be learning.
namespace querist::neural {

/// Says so if most groups of the last ten reinforcement steps were flat. Fewer steps are judged only once the
/// training `has_ended`.
std::optional<std::string> flat_groups_notice(std::span<const checkpoints::LogRecord> log, bool has_ended);

/// A notice for each phase in which most steps had nothing to learn from.
std::vector<std::string> idle_steps_notices(std::span<const checkpoints::LogRecord> log);

}  // namespace querist::neural
