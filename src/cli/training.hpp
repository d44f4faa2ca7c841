// The options and the report of deploy --train.
#pragma once

#include "cli/arguments.hpp"
#include "deploy/training.hpp"

namespace crosstorch {

void add_training_options(Arguments& command, TrainingOptions& options);
// Fills in the defaults, and refuses options that are wrong or do not go together.
TrainingOptions checked_training(TrainingOptions options, bool wants_libtorch);

void print_training(const TrainingSummary& training, bool is_library);
// Null without --train.
nlohmann::ordered_json training_as_json(const TrainingSummary& training);

}  // namespace crosstorch
