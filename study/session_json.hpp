#pragma once

#include <string>

#include "harness/io/json.hpp"
#include "study/session.hpp"

// The JSON in which a study's database holds sessions and rounds. docs/study-analysis.md lists the fields.
namespace querist::study {

/// A session's JSON leaves out its rounds, which have a row each.
std::string session_json(const Session& session);
Session parse_session(const Json& json);

std::string round_json(const Round& round);
Round parse_round(const Json& json);

}  // namespace querist::study
