#include "pipeline/deploy.hpp"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "cli/build_options.hpp"
#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/quantize.hpp"
#include "cli/terminal.hpp"
#include "cli/training.hpp"
#include "device/runner.hpp"

namespace crosstorch {
namespace {

struct DeployFlags {
  Strings words;  // The models, and then the target.
  std::string output;
  Strings inputs;
  std::string on;
  std::string tolerance;
  std::string name = "model";
  bool slim = false;
  bool libtorch = false;
  bool library = false;
  bool json = false;
  QuantizeFlags quantize;
  TrainingOptions training;
  BuildOptions build;
};

// The packages that a project's settings file lists are for the project's own programs, so they are left out.
Request sdk_options(const DeployFlags& flags) {
  Request request = fs::exists(kSettingsFile) ? load_request(kSettingsFile) : Request{};
  request.wanted.clear();
  request.apt.clear();
  request.python.clear();
  request.target = flags.words.back();
  return apply_build_options(flags.build, request);
}

RuntimeChoice runtime_choice(const DeployFlags& flags) {
  if (!flags.libtorch) return flags.slim ? RuntimeChoice::kSmall : RuntimeChoice::kSmallIfPossible;
  if (!flags.slim && !flags.library) return RuntimeChoice::kLibtorch;
  throw bad_input(
      fmt::format("{} needs the slim runtime, so it cannot go with --libtorch", flags.slim ? "--slim" : "--library"));
}

DeployRequest deploy_request(const DeployFlags& flags) {
  constexpr double kDefaultTimeoutSeconds = 1800;
  if (!flags.tolerance.empty() && !RE2::FullMatch(flags.tolerance, R"((\d+\.?\d*|\.\d+)([eE]-?\d\d?)?)")) {
    throw bad_input(fmt::format("--tolerance takes a number such as 0.01, not '{}'", flags.tolerance));
  }
  if (flags.words.size() < 2) throw bad_input("deploy needs a model and a target", "see crosstorch deploy --help");
  if (!RE2::FullMatch(flags.name, R"([A-Za-z]\w{0,99})")) {
    throw bad_input(fmt::format("--name takes a C identifier, not '{}'", flags.name));
  }
  Quantization quantization = quantization_of(flags.quantize, flags.libtorch);
  if (flags.training.is_wanted && quantization.is_asked_for)
    throw bad_input("--train needs float weights, so it cannot go with --quantize, --calibrate or --snr");
  Request sdk = sdk_options(flags);
  // The key `slim` is for `build`. No deploy needs a slim SDK.
  sdk.is_slim = false;
  return {.models = {flags.words.begin(), flags.words.end() - 1},
          .inputs = flags.inputs,
          .output = expand_home(flags.output),
          .sdk = sdk,
          .runtime = runtime_choice(flags),
          .is_library = flags.library,
          .name = flags.name,
          .training = checked_training(flags.training, flags.libtorch),
          .on = flags.on,
          .tolerance = flags.tolerance,
          .quantization = quantization,
          .timeout_seconds = sdk.timeout_seconds > 0 ? sdk.timeout_seconds : kDefaultTimeoutSeconds,
          .lock_file = sdk.locked ? kLockFile : ""};
}

// Without --input there are no files to name, so the model's arguments stand for them.
std::string board_command(const Deployment& result, const DeployFlags& flags) {
  std::string folder = result.output.filename();
  if (!fs::is_directory(result.output)) RE2::Replace(&folder, R"(\.(tar(\.\w+)?|tgz)$)", "");
  if (flags.library) return fmt::format("cc app.c -I{0}/include -L{0} -l{1}", shell_word(folder), flags.name);
  const EntryPoint& entry = result.entries.front();
  Strings words = {folder + "/infer", "-o", "outputs"};
  for (const auto& input : entry.inputs) words.push_back(input.filename());
  if (entry.inputs.empty() && entry.model.format == Model::Format::kExported) {
    for (const auto& argument : entry.model.methods.front().arguments) words.push_back(argument.name + ".npy");
  }
  return shell_line(words);
}

void print_deployment(const Deployment& result, const DeployFlags& flags) {
  fmt::print("{}: {:.1f} MB for {}, of which {:.1f} MB are weights, with {}\n", flags.output,
             static_cast<double>(result.bytes) / 1e6, result.target, static_cast<double>(result.weight_bytes) / 1e6,
             result.has_small_runtime ? "the slim runtime" : "libtorch " + result.torch);
  if (!result.missing.empty()) fmt::print("it is not slim: the slim runtime lacks {}\n", join(result.missing, ", "));
  if (result.quantization) print_quantization(*result.quantization, result);
  std::map<std::string, int> counts;
  for (const OutputComparison& output : result.check.outputs) {
    fmt::print("  {}output {}: {} [{}] differs by {:.2g} ({:.2g} allowed){}\n",
               result.entries.size() > 1 ? output.entry + ", " : "", counts[output.entry]++, output.type,
               fmt::join(output.shape, ", "), output.difference, output.allowed, describe_ratio(output));
  }
  if (result.status == kLinked) {
    fmt::print("linked: nothing here can run it, so it was not compared with Python; --on names a device that can\n");
  } else if (result.ran_on.empty()) {
    fmt::print("unverified: the bundle was not run\n");
  } else {
    fmt::print("checked {}\n", result.checked);
    fmt::print("matches Python on {}: the largest difference is {:.2g}\n", result.ran_on,
               result.check.largest_difference);
  }
  if (result.timing) {
    fmt::print("there a call takes {:.3f} ms (the median of {}), and the peak memory is {:.1f} MB\n",
               result.timing->milliseconds, result.timing->runs, result.timing->peak_megabytes);
  }
  std::string use = flags.library ? fmt::format("import {} in Python or build a program", flags.name) : "run";
  fmt::print("copy {} to the board, {}and {}: {}\n", flags.output, fs::is_directory(result.output) ? "" : "unpack it, ",
             use, board_command(result, flags));
  if (flags.training.is_wanted) print_training(result.training, flags.library);
}

void print_deployment_as_json(const Deployment& result, const DeployFlags& flags) {
  using Json = nlohmann::ordered_json;
  Json outputs = Json::array();
  for (const auto& each : result.check.outputs) {
    outputs.push_back({{"entry", each.entry},
                       {"type", each.type},
                       {"shape", each.shape},
                       {"difference", each.difference},
                       {"allowed", each.allowed}});
    if (each.decibels) outputs.back()["snr_db"] = *each.decibels;
  }
  print_json(Json{{"output", result.output.native()},
                  {"target", result.target},
                  {"torch", result.torch},
                  {"runtime", result.has_small_runtime ? "slim" : "libtorch"},
                  {"missing", result.missing},
                  {"bytes", result.bytes},
                  {"weight_bytes", result.weight_bytes},
                  {"status", result.status},
                  {"ran_on", result.ran_on},
                  {"latency_ms", result.timing ? Json(result.timing->milliseconds) : Json()},
                  {"peak_memory_mb", result.timing ? Json(result.timing->peak_megabytes) : Json()},
                  {"checked", result.checked},
                  {"largest_difference", result.ran_on.empty() ? Json() : Json(result.check.largest_difference)},
                  {"outputs", outputs},
                  {"quantization", quantization_as_json(result)},
                  {"training", training_as_json(result.training)},
                  {"command", board_command(result, flags)}});
}

int run_deploy(const DeployFlags& flags) {
  DeployRequest request = deploy_request(flags);
  Terminal terminal;
  Deployment result = deploy_model(request, DataFolders::standard(), terminal);
  terminal.clear();
  (flags.json ? print_deployment_as_json : print_deployment)(result, flags);
  return 0;
}

}  // namespace

void add_deploy(Arguments& program) {
  auto flags = std::make_shared<DeployFlags>();
  Arguments command =
      program.command("deploy", "Turn a model file into a program or a library for the device, checked against Python");
  command
      .several("models-and-target", "[ENTRY=]MODEL... TARGET", flags->words,
               "Each model is a torch.export .pt2, or the one model is a TorchScript .pt; loading it can run its code. "
               "The target is a name, an alias, a TOML file, or native")
      .required("-o,--output", "DIR", flags->output, "Where the bundle goes")
      .repeated("--input", "[ENTRY=]FILE", flags->inputs,
                "A .npy file or an image for each input, in order (default: a .pt2's examples)")
      .flag("--slim", flags->slim, "Fail instead of shipping libtorch if the small runtime lacks something")
      .flag("--libtorch", flags->libtorch, "Ship libtorch even if the small runtime can run the model")
      .flag("--library", flags->library, "Make a library with a C header and a Python module, instead of infer")
      .optional("--name", "NAME", flags->name, "Replaces 'model' in the library's file names and symbols")
      .optional("--on", "WHERE", flags->on, kRunnerHelp)
      .optional("--tolerance", "SHARE", flags->tolerance,
                "The difference allowed, as a share of an output's typical magnitude");
  add_quantize_options(command, flags->quantize);
  add_training_options(command, flags->training);
  add_build_options(command, flags->build);
  command.flag("--json", flags->json, "Print JSON").action([flags] { return run_deploy(*flags); });
}

}  // namespace crosstorch
