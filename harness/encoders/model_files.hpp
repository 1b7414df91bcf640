#pragma once

#include <filesystem>
#include <string>

#include "harness/checkpoints/hub.hpp"

namespace querist::encoders {

/// The name, the commit and every checksum, on one line.
std::string identity_of(const checkpoints::PinnedModel& model);

/// The folder that holds the model's files. What is missing is downloaded and checked. Every failure is an
/// InputError that says what to do.
std::filesystem::path fetch_model(const checkpoints::PinnedModel& model, const Warn& warn);

/// Calls `fetch_model`, and then checks every file again, since a cached one may have been damaged.
std::filesystem::path checked_model(const checkpoints::PinnedModel& model, const Warn& warn);

}  // namespace querist::encoders
