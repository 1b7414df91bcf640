#pragma once

#include "harness/io/json_output.hpp"
#include "training/train_recipes.hpp"

// What `querist train` prints of each training, with and without --json.
namespace querist {

JsonOutput training_json(const TrainingResult& result);
std::string training_text(const TrainingResult& result);

JsonOutput training_json(const TrainingEstimate& estimate);
std::string training_text(const TrainingEstimate& estimate);

}  // namespace querist
