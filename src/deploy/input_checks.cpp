#include "deploy/input_checks.hpp"

#include "doctor/model.hpp"
#include "model/usage.hpp"

namespace crosstorch {
namespace {

constexpr const char* kCopyAgain = "copy or download it again, and compare its size with the original's";

void require_regular_file(const fs::path& file) {
  if (!fs::is_regular_file(file))
    throw bad_input(fmt::format("{} {}", file, fs::exists(file) ? "is not a file" : "does not exist"));
}

Error not_a_model(const fs::path& file, const Model& model, const DataFolders& data) {
  doctor::Rules rules = doctor::Rules::load(data);
  if (const auto* other = doctor::find_other_format(model, rules.models)) {
    return bad_input(fmt::format("{} is {}", file, other->summary), other->fix);
  }
  if (fs::is_empty(file)) return bad_input(fmt::format("{} is empty", file), kCopyAgain);
  return bad_input(fmt::format("{} is neither a torch.export program nor TorchScript", file),
                   "save the model with torch.export.save(torch.export.export(model.eval(), example_inputs), PATH)");
}

void check_format_version(const fs::path& file, const Model& model, const DataFolders& data) {
  if (!model.versions.contains("FileFormat")) return;
  std::uint64_t version = model.versions.at("FileFormat");
  std::uint64_t newest = doctor::Rules::load(data).models.known_versions["FileFormat"].newest;
  if (version <= newest) return;
  throw bad_input(fmt::format("{} was saved by a newer torch: its format version is {}, and libtorch reads up to {}",
                              file, version, newest),
                  "save it with an older torch, or update crosstorch");
}

}  // namespace

Model read_deployable_model(const fs::path& file, const DataFolders& data) {
  require_regular_file(file);
  Model model = read_model(file);
  if (model.format == Model::Format::kUnknown) throw not_a_model(file, model, data);
  if (model.format == Model::Format::kDamaged) {
    throw bad_input(fmt::format("{} is damaged: {}", file, model.damage), kCopyAgain);
  }
  if (model.format == Model::Format::kFlatbuffer) {
    throw bad_input(fmt::format("{} is a flatbuffer for the lite interpreter", file), "save it with model.save(PATH)");
  }
  check_format_version(file, model, data);
  if (!model.device.empty()) {
    throw bad_input(
        fmt::format("{} was saved on the device '{}', and deploy runs models on the CPU", file, model.device),
        "move the model and its example inputs to the CPU with .cpu(), then export and save it again");
  }
  if (!model.methods.empty() && model.methods.front().name != "forward") {
    throw bad_input(fmt::format("{} has no method forward", file), "wrap the model in a module whose forward calls it");
  }
  return model;
}

void check_inputs(const Model& model, const std::vector<fs::path>& files) {
  for (const auto& file : files) require_regular_file(file);
  if (model.format == Model::Format::kExported) {
    const Method& forward = model.methods.front();
    if (files.size() == forward.arguments.size() || (files.empty() && model.has_example_inputs)) return;
    throw bad_input(fmt::format("the number of inputs is {}, but the model takes {}: forward{}", files.size(),
                                forward.arguments.size(), describe_signature(forward)),
                    "give one --input FILE.npy for each argument, in order");
  }
  if (!files.empty() || model.methods.empty()) return;
  const Method& forward = model.methods.front();
  if (forward.arguments.empty() || !forward.arguments.front().default_value.empty()) return;
  throw bad_input("TorchScript holds no example inputs, and the model is forward" + describe_signature(forward),
                  "give one --input FILE.npy for each argument, in order");
}

}  // namespace crosstorch
