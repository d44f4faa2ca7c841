// What deploy --train asks of the compile stage, and what that reports.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "os/error.hpp"
#include "os/text.hpp"

namespace crosstorch {

struct TrainingOptions {
  bool is_wanted = false;
  std::string loss;
  std::string optimizer;
  Strings trainable;  // Each is a list of patterns with commas between them.
};

struct TrainingSummary {
  struct File {
    std::string name;
    std::string type;
    std::vector<std::int64_t> shape;  // Of one example, with -1 for a dynamic size.
  };

  std::string loss;  // Empty without --train.
  std::string optimizer;
  std::int64_t classes = 0;
  std::int64_t tensors = 0;
  std::int64_t values = 0;
  std::int64_t frozen_values = 0;
  std::int64_t batch_size = 0;
  std::vector<File> files;
};

// The field `training` of request.json.
nlohmann::json training_request(const TrainingOptions& options);
// Takes the compile stage's whole result.
TrainingSummary read_training_summary(const nlohmann::json& result);

// `missing` names what the small runtime lacks.
Error cannot_train(const std::string& missing);

}  // namespace crosstorch
