#include "deploy/training.hpp"

#include <nlohmann/json.hpp>

namespace crosstorch {

nlohmann::json training_request(const TrainingOptions& options) {
  Strings patterns;
  for (const auto& pattern : split(join(options.trainable, ","), ",")) patterns.emplace_back(trim(pattern));
  return {{"loss", options.loss}, {"optimizer", options.optimizer}, {"trainable", patterns}};
}

TrainingSummary read_training_summary(const nlohmann::json& result) {
  if (!result.contains("training")) return {};
  const nlohmann::json& fields = result.at("training");
  TrainingSummary summary{fields.at("loss"),   fields.at("optimizer"),     fields.at("classes"),   fields.at("tensors"),
                          fields.at("values"), fields.at("frozen_values"), fields.at("batch_size")};
  for (const nlohmann::json& file : fields.at("files"))
    summary.files.push_back({file.at("name"), file.at("type"), file.at("shape")});
  return summary;
}

Error cannot_train(const std::string& missing) {
  return bad_input(fmt::format("--train needs the slim runtime, which lacks {}", missing),
                   "export the model with torch.export. If only a gradient is missing, freeze the parameters before "
                   "that operator with --trainable");
}

}  // namespace crosstorch
