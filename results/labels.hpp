#pragma once

#include <string>
#include <vector>

#include "harness/io/json_output.hpp"
#include "harness/store/manifest.hpp"

// What every table must say beside its numbers, in the same words everywhere.
namespace querist {

/// Sentences that name these runs' splits, users and judges, and that warn of any sample among them.
std::vector<std::string> setting_notes(const std::vector<const Manifest*>& manifests);

/// The same for one run, as the fields "split", "user" and "judge".
JsonOutput setting_json(const Manifest& manifest);

/// Such as "3 policy errors (2 truncated)"; empty where there are none.
std::string failures_text(std::size_t policy_errors, std::size_t truncated);

}  // namespace querist
