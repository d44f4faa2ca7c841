#include "cli/training.hpp"

#include <re2/re2.h>

#include <nlohmann/json.hpp>

namespace crosstorch {
namespace {

// The first choice is the default.
std::string one_of(const std::string& option, const std::string& value, const Strings& choices) {
  if (value.empty()) return choices.front();
  if (has(choices, value)) return value;
  throw bad_input(fmt::format("{} takes one of {}, not '{}'", option, join(choices, ", "), value));
}

}  // namespace

void add_training_options(Arguments& command, TrainingOptions& options) {
  command.flag("--train", options.is_wanted, "Also make the program train, which trains the model on the device")
      .optional("--loss", "NAME", options.loss,
                "cross-entropy (the default), mse, bce, or model if the model returns it")
      .optional("--optimizer", "NAME", options.optimizer, "adam (the default), adamw or sgd")
      .repeated("--trainable", "GLOB,...", options.trainable, "The parameters that train (default: all)");
}

TrainingOptions checked_training(TrainingOptions options, bool wants_libtorch) {
  if (!options.is_wanted && !(options.loss.empty() && options.optimizer.empty() && options.trainable.empty())) {
    throw bad_input("--loss, --optimizer and --trainable need --train");
  }
  if (options.is_wanted && wants_libtorch)
    throw bad_input("--train needs the slim runtime, so it cannot go with --libtorch");
  for (const auto& list : options.trainable) {
    if (!RE2::FullMatch(list, "(?s).*[^,].*"))
      throw bad_input(fmt::format("--trainable takes patterns such as 'fc.*', not '{}'", list));
  }
  options.loss = one_of("--loss", options.loss, {"cross-entropy", "mse", "bce", "model"});
  options.optimizer = one_of("--optimizer", options.optimizer, {"adam", "adamw", "sgd"});
  return options;
}

void print_training(const TrainingSummary& training, bool is_library) {
  fmt::print("it trains {} of {} weights with {}, in batches of {}, on N examples of:\n", training.values,
             training.values + training.frozen_values, training.optimizer, training.batch_size);
  Strings words = {"train", "--epochs", "5", "-o", "tuned.safetensors"};
  for (const auto& file : training.files) {
    std::string sizes;
    for (std::int64_t size : file.shape) sizes += ", " + (size < 0 ? "any" : std::to_string(size));
    bool has_labels = training.classes > 0 && &file == &training.files.back();
    fmt::print("  {}: {} [N{}]{}\n", file.name, file.type, sizes,
               has_labels ? fmt::format(", from 0 to {}", training.classes - 1) : "");
    words.push_back(file.name + ".npy");
  }
  fmt::print("{}\n", is_library ? "to train, call Model.step or ct_train_step"
                                : "to train, run the bundle's " + shell_line(words));
}

nlohmann::ordered_json training_as_json(const TrainingSummary& training) {
  if (training.loss.empty()) return nullptr;
  auto files = nlohmann::ordered_json::array();
  for (const auto& file : training.files)
    files.push_back({{"name", file.name}, {"type", file.type}, {"shape", file.shape}});
  return {{"loss", training.loss},
          {"optimizer", training.optimizer},
          {"tensors", training.tensors},
          {"values", training.values},
          {"frozen_values", training.frozen_values},
          {"batch_size", training.batch_size},
          {"files", files}};
}

}  // namespace crosstorch
