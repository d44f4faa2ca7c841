// Starts the two Python stages of a deploy. Each reads request.json and writes result.json.
#pragma once

#include "deploy/bundle_runner.hpp"
#include "deploy/entry_points.hpp"
#include "deploy/python.hpp"
#include "deploy/quantization.hpp"
#include "deploy/training.hpp"

namespace crosstorch {

// The values of RUNTIME in runtime/cmake/CMakeLists.txt.
inline constexpr const char* kSmallRuntime = "small";
inline constexpr const char* kLibtorchRuntime = "libtorch";
inline constexpr const char* kTorchScriptRuntime = "torchscript";

struct StageRequest {
  std::vector<EntryPoint> entries;
  std::string runtime;
  Strings compiler;    // The target's, with its flags.
  Strings extensions;  // The Python packages that register the model's operators.
  fs::path compiled;   // The compiled folder.
  bool checks = true;
  std::string tolerance;  // Replaces the defaults unless it is empty.
  fs::path log;
  Quantization quantization;
  TrainingOptions training;
};

// The model calls operators that the small runtime lacks. The message has the lines of the model that call them.
struct MissingOperators : std::runtime_error {
  MissingOperators(const std::string& message, Strings operators)
      : std::runtime_error(message), names(std::move(operators)) {}

  Strings names;
};

struct CompileResult {
  Strings notes;
  bool takes_images = false;
  std::vector<fs::path> notices;  // The licence of the torch whose headers the code includes.
  std::string checked;            // What the calls of the check cover.
  std::optional<QuantizationReport> quantization;
  TrainingSummary training;
};

struct OutputComparison {
  std::string entry;
  std::string type;
  std::vector<std::int64_t> shape;
  double difference = 0;           // The largest absolute one.
  double allowed = 0;              // For the element that has it.
  std::optional<double> decibels;  // The signal-to-noise ratio, if the model is quantised.
};

struct CheckResult {
  std::vector<OutputComparison> outputs;  // For the given inputs.
  double largest_difference = 0;          // In any call.
};

class Stages {
 public:
  Stages(const StageRequest& request, Python python, const DataFolders& data, const Store& store);

  // Loads the model, which runs any code that its file holds. Writes the compiled folder and the calls of the check.
  // Throws MissingOperators.
  CompileResult compile() const;
  // Makes those calls with the bundle. Throws if it fails, or if a result differs from Python's.
  CheckResult check(const fs::path& bundle, const Sdk& sdk, BundleRunner& runner, double timeout_seconds) const;

 private:
  Python python_;
  fs::path scripts_;
  fs::path log_;
  TemporaryFolder folder_;
};

}  // namespace crosstorch
