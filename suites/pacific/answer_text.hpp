#pragma once

#include <string>
#include <string_view>

#include "harness/io/json.hpp"
#include "metrics/answers/tatqa.hpp"

// Converts between PACIFIC's answers, which are spans and a scale, and the plain text that a policy writes.
namespace querist::pacific {

/// Reads free text, or the official `[answer, scale]` pair as JSON.
tatqa::Answer parse_answer(std::string_view text);

/// Formats an answer as a person would write it: "227; 173 thousand".
std::string answer_text(const tatqa::Answer& answer);

/// A JSON number as Python would print it.
std::string number_text(const Json& number);

/// Reads the official `[answer, scale]` pair.
tatqa::Answer read_prediction(const Json& pair);

}  // namespace querist::pacific
