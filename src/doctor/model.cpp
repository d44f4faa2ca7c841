#include "doctor/model.hpp"

#include "doctor/runtime.hpp"
#include "model/usage.hpp"
#include "spec/version.hpp"

namespace crosstorch::doctor {
namespace {

using ModelFormat = Model::Format;

std::string model_summary(const Model& model) {
  switch (model.format) {
    case ModelFormat::kTorchScript:
      return "a full TorchScript model, for torch::jit::load";
    case ModelFormat::kLite:
      return "a lite TorchScript model, for torch::jit::_load_for_mobile";
    case ModelFormat::kFlatbuffer:
      return "a lite TorchScript model in a flatbuffer, for torch::jit::_load_for_mobile";
    case ModelFormat::kExported:
      return "a torch.export program (.pt2), for crosstorch deploy or crosstorch_add_model";
    default:
      return "a damaged or truncated model file";
  }
}

void check_versions(const Model& model, const std::map<std::string, FormatVersions>& readable,
                    const std::string& reader, Report& result) {
  for (const auto& [format, version] : model.versions) {
    std::string label = format == "Bytecode" ? "bytecode version" : "format version";
    result.facts.push_back({label, std::to_string(version)});
    auto range = readable.find(format);
    if (range == readable.end() || (version >= range->second.oldest && version <= range->second.newest)) continue;
    bool too_new = version > range->second.newest;
    result.findings.push_back({too_new ? "model-format-too-new" : "model-format-too-old",
                               fmt::format("its {} is {}, but {} reads {} to {}", label, version, reader,
                                           range->second.oldest, range->second.newest),
                               "build the SDK with the PyTorch release that saved the model, or export the model with "
                               "torch.export and use crosstorch deploy"});
  }
}

void report_operators(const Model& model, Report& result) {
  std::map<std::string, size_t> counts;
  for (const auto& name : model.operators) ++counts[name.substr(0, name.find("::"))];
  Strings parts;
  for (const auto& [space, count] : counts) parts.push_back(fmt::format("{} of {}", count, space));
  result.facts.push_back({"operators", parts.empty() ? "none" : some_of(parts, 20)});
}

void check_operators(const Model& model, const Runtime& runtime, const Models& models, Report& result) {
  std::map<std::string, Strings> missing_by_advice;
  std::map<std::string, Strings> by_extension;
  for (const auto& name : model.operators) {
    if (runtime.operators.contains(name)) {
      by_extension[runtime.operators.at(name)].push_back(name);
      continue;
    }
    auto advice =
        std::ranges::find_if(models.missing, [&](const auto& each) { return any_glob_matches(each.operators, name); });
    missing_by_advice[advice == models.missing.end() ? "" : advice->text].push_back(name);
  }
  by_extension.erase("");
  for (const auto& [library, names] : by_extension) {
    result.facts.push_back(
        {library, fmt::format("has {}; link it so that it is kept, as with -Wl,--no-as-needed", some_of(names))});
  }
  for (const auto& [advice, names] : missing_by_advice) {
    result.findings.push_back({"model-operator-missing", "the SDK lacks " + some_of(names, 50), advice});
  }
}

void report_known_defects(const Model& model, const Manifest& manifest, const Models& models, Report& result) {
  for (const auto& advice : models.known_defects) {
    auto limit = std::ranges::find(manifest.known_defects, advice.limit, &KnownDefect::check);
    auto is_affected = [&](const std::string& name) { return any_glob_matches(advice.operators, name); };
    if (limit == manifest.known_defects.end() || std::ranges::none_of(model.operators, is_affected)) continue;
    result.facts.push_back(
        {"limit " + limit->check, fmt::format("{}: {}; avoid it with {}", advice.text, limit->why, limit->avoid)});
  }
}

void report_usage(const Model& model, Report& result) {
  if (!model.torch_version.empty()) result.facts.push_back({"saved by", "torch " + model.torch_version});
  if (!model.device.empty()) result.facts.push_back({"saved on", model.device + "; move it to the CPU before saving"});
  for (const auto& method : model.methods)
    result.facts.push_back({"method " + method.name, describe_signature(method)});
  if (model.methods.empty()) return;
  bool is_exported = model.format == ModelFormat::kExported;
  if (is_exported) result.facts.push_back({"in CMake", "crosstorch_add_model(TARGET model model.pt2)"});
  std::string headers = is_exported ? "<torch/types.h> and \"model.hpp\"" : "<torch/script.h>";
  std::string code = replace_all(example_code(model, "model"), "\n", "\n  ");
  result.facts.push_back({"in C++", fmt::format("include {}, and write\n  {}", headers, code)});
}

// Only compiling shows whether the arguments of the other operators fit, and that would run the file's pickled code.
void report_small_runtime(const Model& model, const Models& models, Report& result) {
  Strings lacking;
  for (const auto& name : model.operators) {
    if (any_glob_matches(models.beyond_small_runtime, name)) lacking.push_back(replace_all(name, "::", "."));
  }
  std::string verdict = lacking.empty() ? "none of these operators is known to be missing"
                                        : fmt::format("lacks {}, so deploy ships libtorch", some_of(lacking, 50));
  result.facts.push_back({"slim runtime", verdict + "; deploy --slim also checks their arguments"});
}

// Inductor compiles or replaces the operators of torch itself, so only those of other libraries are looked up.
void check_exported(const Model& model, const Sdk& sdk, const Models& models, Report& result) {
  report_operators(model, result);
  auto torch = std::ranges::find(sdk.manifest.packages, models.package, &PackageRecord::name);
  std::string needed = release_for_export(model);
  if (torch == sdk.manifest.packages.end() || is_older(torch->version, needed)) {
    result.findings.push_back({"model-not-torchscript",
                               fmt::format("compiling an exported program needs an SDK with torch {}", needed),
                               fmt::format("build the SDK with --torch {}, or use crosstorch deploy", needed)});
    return;
  }
  Model extensions{.operators = model.operators};
  std::erase_if(extensions.operators, [](const std::string& name) { return name.starts_with("aten::"); });
  if (extensions.operators.empty()) return;
  if (auto runtime = Runtime::of(sdk, models, extensions.operators))
    check_operators(extensions, *runtime, models, result);
}

void check_against(const Model& model, const Sdk& sdk, const Models& models, Report& result) {
  result.against = fmt::format("the SDK {} for {}", sdk.folder, sdk.manifest.target.name);
  if (model.format == ModelFormat::kExported) {
    check_exported(model, sdk, models, result);
    return;
  }
  auto runtime = Runtime::of(sdk, models, model.operators);
  check_versions(model, runtime && !runtime->versions.empty() ? runtime->versions : models.known_versions, "the SDK",
                 result);
  report_operators(model, result);
  if (!runtime) {
    result.findings.push_back({"sdk-cannot-load-models", fmt::format("the SDK has no {}", models.package),
                               fmt::format("build it with --with {}", models.package)});
    return;
  }
  if (model.format == ModelFormat::kTorchScript && !runtime->full) {
    result.findings.push_back({"model-not-lite", "the model has no bytecode, and the SDK has only the lite interpreter",
                               "build the full library, or convert the file with the SDK's release of torch: "
                               "torch.jit.load(PATH)._save_for_lite_interpreter(NEW)"});
  }
  check_operators(model, *runtime, models, result);
  report_known_defects(model, sdk.manifest, models, result);
}

}  // namespace

const OtherFormat* find_other_format(const Model& model, const Models& models) {
  auto format = std::ranges::find_if(models.others, [&](const OtherFormat& each) {
    auto is_listed = [&](const std::string& entry) { return any_glob_matches(each.entries, entry); };
    return matches(each.start, model.head) || matches(each.pickle, model.pickle_head) ||
           std::ranges::any_of(model.entries, is_listed);
  });
  return format == models.others.end() ? nullptr : &*format;
}

std::string release_for_export(const Model& model) {
  // compile_model.py has the same limit.
  constexpr const char* kOldest = "2.9";
  return model.torch_version.empty() || is_older(model.torch_version, kOldest) ? kOldest
                                                                               : series_of(model.torch_version);
}

std::optional<Report> examine_model(const Model& model, const std::optional<Sdk>& sdk, const Models& models) {
  if (model.format == ModelFormat::kUnknown) {
    const OtherFormat* other = find_other_format(model, models);
    if (other == nullptr) return std::nullopt;
    Finding finding{other->id, "it is " + other->summary + ", which libtorch cannot run", other->fix};
    return Report{.kind = "model", .summary = other->summary, .findings = {finding}};
  }
  Report result{.kind = "model", .summary = model_summary(model)};
  if (model.format == ModelFormat::kDamaged) {
    result.findings.push_back(damaged_file(model.damage));
  } else if (sdk) {
    check_against(model, *sdk, models, result);
  } else {
    check_versions(model, models.known_versions, "the newest libtorch that crosstorch knows", result);
    report_operators(model, result);
    result.facts.push_back({"not checked", "whether a library has these operators; pass --sdk"});
  }
  if (model.format == ModelFormat::kExported) report_small_runtime(model, models, result);
  report_usage(model, result);
  return result;
}

}  // namespace crosstorch::doctor
