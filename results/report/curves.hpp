#pragma once

#include <filesystem>
#include <span>

#include "results/report/plots.hpp"

namespace querist {

/// Plots the logs of these training folders: a plot for each figure, such as the loss or the reward, with a
/// line for each training.
std::vector<Plot> training_curves(std::span<const std::filesystem::path> trainings);

}  // namespace querist
