#include "deploy/sdk_request.hpp"

#include <fmt/ranges.h>

#include "deploy/python.hpp"
#include "doctor/model.hpp"
#include "spec/catalog.hpp"
#include "spec/recipe.hpp"
#include "spec/version.hpp"

namespace crosstorch {

void require_new_enough(const Model& model, const fs::path& file, const Request& options,
                        const DeploySettings& settings) {
  std::string named = value_or(options.versions, settings.package);
  std::string needed = doctor::release_for_export(model);
  if (model.format != Model::Format::kExported || !is_version(named) || !is_older(named, needed)) return;
  std::string reason = in_series(model.torch_version, needed) ? "was saved by torch " + model.torch_version
                                                              : "is an exported program, which needs torch " + needed;
  throw bad_input(fmt::format("{} {}, and that is newer than the requested {}", file, reason, named),
                  fmt::format("pass --torch {}", needed));
}

void require_libtorch_bundles(const Request& options, const std::string& lacking, const DataFolders& data) {
  if (lower(options.target) == kNativeTarget) return;
  Target target = Catalog::load(data).target(options.target);
  if (target.platform.uses_glibc) return;
  throw bad_input(fmt::format("deploy ships only the slim runtime to {}{}", target.name,
                              lacking.empty() ? "" : ", and that lacks " + lacking),
                  "for libtorch, make an SDK with crosstorch build, and load the model from a program of your own");
}

Strings candidate_releases(const Model& model, const Request& options, const DeploySettings& settings) {
  if (has(options.latest, settings.package)) return {"latest"};
  if (options.versions.contains(settings.package)) return {options.versions.at(settings.package)};
  if (model.format == Model::Format::kExported) return {doctor::release_for_export(model), "latest"};
  Strings releases;
  // TorchScript does not record its release. The one on PATH has probably saved it.
  if (auto python = python_on_path({settings.package}); python && python->versions.contains(settings.package)) {
    releases.push_back(series_of(python->versions.at(settings.package)));
  }
  std::string needed = settings.release_for(model);
  releases.push_back(needed.empty() ? "latest" : needed);
  return releases;
}

Request torch_sdk_request(Request options, const std::string& release, const Strings& extensions,
                          const DeploySettings& settings) {
  // The user's own wheel is its own release.
  if (!options.wheels.contains(settings.package)) options.set_version(settings.package, release);
  options.is_for_bundle = true;
  options.wanted[settings.package] = true;
  for (const auto& name : extensions) options.wanted[name] = true;
  for (const auto& name : settings.unneeded) options.wanted.emplace(name, false);
  return options;
}

Request runtime_sdk_request(Request options, const DeploySettings& settings) {
  Strings left_out = settings.unneeded;
  left_out.push_back(settings.package);
  for (const auto& name : left_out) {
    options.wanted[name] = false;
    for (StringMap* setting : {&options.versions, &options.providers, &options.sources, &options.wheels})
      setting->erase(name);
    options.options.erase(name);
    std::erase(options.latest, name);
  }
  for (const auto& name : settings.runtime) options.wanted[name] = true;
  // The runtime is built for the oldest C library, so that one SDK serves every system.
  options.distribution.clear();
  options.provider = kPrebuilt;
  options.is_for_bundle = true;
  return options;
}

Request with_image_decoders(Request request, const Target& target, const DeploySettings& settings) {
  if (target.platform.uses_glibc) {
    request.add_apt(join(settings.image_decoders, ","));
  } else {
    for (const auto& name : settings.image_recipes) request.wanted[name] = true;
    request.is_static = true;
  }
  return request;
}

std::string describe_sdk_request(const Request& request) {
  return fmt::format("{} {} {} {} {} {} {} {} {}", request.target, request.distribution, request.versions,
                     request.wanted, request.provider, request.providers, request.glibc, request.profile,
                     request.is_static) +
         (request.wheels.empty() ? "" : fmt::format(" {}", request.wheels));
}

StringMap python_releases(const std::vector<EntryPoint>& entries, const Request& options, const Manifest& sdk,
                          const DeploySettings& settings, const DataFolders& data) {
  Model model = combined_model(entries);
  // An SDK for the small runtime has no torch, so the release comes from the options or from the model.
  std::string named = value_or(options.versions, settings.package);
  StringMap releases = {{settings.package, is_version(named) ? series_of(named) : doctor::release_for_export(model)}};
  Strings extensions = settings.extensions_for(model);
  for (const auto& name : extensions)
    releases[name] =
        value_or(load_recipe(data.require(fs::path("recipes") / name)).pairs, releases.at(settings.package));
  for (const auto& package : sdk.packages) {
    if (package.name == settings.package || has(extensions, package.name))
      releases[package.name] = series_of(package.version);
  }
  for (const auto& entry : entries) {
    auto is_image = [](const fs::path& file) {
      return has({".jpg", ".jpeg", ".png"}, lower(file.extension().native()));
    };
    if (std::ranges::any_of(entry.inputs, is_image)) releases["pillow"] = "";
  }
  if (is_older(releases.at(settings.package), series_of(model.torch_version))) {
    throw bad_input(fmt::format("the model was saved by torch {}, and the newest release for {} is {}",
                                model.torch_version, sdk.target.name, releases.at(settings.package)),
                    "export it again with that release");
  }
  return releases;
}

}  // namespace crosstorch
