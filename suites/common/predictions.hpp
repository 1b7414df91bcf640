#pragma once

#include <functional>
#include <string>

#include "harness/core/suite.hpp"
#include "harness/io/json.hpp"

namespace querist {

/// Turns a stored prediction into an answer's text.
using ToAnswer = std::function<std::string(const Json&)>;

/// Returns a prediction that is a string, the first item of a list, or "" for null.
std::string plain_answer(const Json& prediction);

/// Reads one object of id to prediction, or records that each hold an id ("task", "instance_id" or "id")
/// and a prediction ("prediction" or "final_output"; or "answer", if there is no other field). A null is no
/// prediction.
Predictions read_predictions_by_id(const Document& document, const ToAnswer& to_answer = plain_answer);

/// Adds a prediction, and refuses a second, different answer to one task.
void add_prediction(Predictions& predictions, const std::string& task, const std::string& answer,
                    const Json& source);

}  // namespace querist
