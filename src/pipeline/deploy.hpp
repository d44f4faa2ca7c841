// `deploy`: reads the models, compiles them, builds infer or a library with an SDK in the cache, and checks the result.
#pragma once

#include "deploy/stages.hpp"
#include "spec/request.hpp"

namespace crosstorch {

enum class RuntimeChoice { kSmallIfPossible, kSmall, kLibtorch };

struct DeployRequest {
  Strings models;  // Each of these and of the inputs is [ENTRY=]FILE.
  Strings inputs;
  fs::path output;
  Request sdk;  // The target and the build options. Without `verify`, the bundle is not run.
  RuntimeChoice runtime = RuntimeChoice::kSmallIfPossible;
  bool is_library = false;
  std::string name = "model";
  TrainingOptions training;
  std::string on;
  std::string tolerance;
  Quantization quantization;
  double timeout_seconds = 0;
  fs::path lock_file;  // Empty unless the downloads must be those that a lock file pins.
};

struct Deployment {
  std::vector<EntryPoint> entries;
  std::string target;
  std::string torch;  // The release that runs or compiled the model.
  bool has_small_runtime = false;
  Strings missing;  // What the small runtime lacks, if libtorch was shipped for that reason.
  fs::path output;
  std::uintmax_t bytes = 0;
  std::uintmax_t weight_bytes = 0;
  std::string ran_on;   // Empty if the bundle was not run.
  std::string checked;  // What the calls of the check cover.
  CheckResult check;
  std::optional<QuantizationReport> quantization;
  TrainingSummary training;
  std::string status;  // As that of an SDK: proven, linked or unverified.
  std::optional<BoardTiming> timing;
};

// If it throws, an older bundle at the output stays as it is.
Deployment deploy_model(const DeployRequest& request, const DataFolders& data, Progress& progress);

}  // namespace crosstorch
