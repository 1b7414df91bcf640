#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/io/json_output.hpp"
#include "harness/store/manifest.hpp"

// What every table must say beside its numbers, in the same words everywhere.
namespace querist {

/// Names who plays a role, without a server's address, and marks a fixture as one.
std::string role_label(const Spec& spec);

/// Sentences that name these runs' splits, users and judges, any change that a server forced on its requests,
/// and any sample among them.
std::vector<std::string> setting_notes(const std::vector<const Manifest*>& manifests);

/// Returns one run's split, user and judge, as JSON fields of those names.
JsonOutput setting_json(const Manifest& manifest);

using Fields = std::map<std::string, std::string>;

/// For each set of fields, those in which they do not all agree, as in "temperature=0, top_p=1".
std::vector<std::string> telling_fields(const std::vector<Fields>& all);

/// Adds to each label, in brackets, the fields that tell it from equal labels.
std::vector<std::string> with_telling_fields(std::vector<std::string> labels,
                                             const std::vector<Fields>& fields);

/// The options that make a policy another one, unless its run has a name.
Fields unnamed_policy_options(const Settings& settings);

/// Returns text such as "3 policy errors (2 truncated)", or "" if there are no errors.
std::string failures_text(std::size_t policy_errors, std::size_t truncated);

}  // namespace querist
