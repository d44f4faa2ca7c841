#include "sdk/assemble.hpp"

#include "layers/kept_objects.hpp"
#include "layers/root_links.hpp"
#include "os/hash.hpp"
#include "os/tree.hpp"
#include "sdk/sbom.hpp"
#include "sdk/wheels.hpp"

namespace crosstorch {
namespace {

// A table of each file of the sysroot and the folder of licenses/ that covers it.
std::string owner_table(const Layers& layers, const StringMap& layer_of) {
  StringMap owners = layer_of;
  for (const auto& [name, layer] : layers) {
    for (const auto& line : split(read_file_or_empty(layer.owners()), "\n")) {
      std::string path = line.substr(0, line.find('\t'));
      if (value_or(layer_of, path) == name) owners[path] = line.substr(line.find('\t') + 1);
    }
  }
  std::erase_if(owners, [](const auto& entry) {
    return entry.first.starts_with(kUnpackedWheels) || entry.first.starts_with(kKeptObjects);
  });
  std::string table;
  for (const auto& [path, owner] : owners) table += fmt::format("{}\t{}\n", path, owner);
  return table;
}

void copy_merged(const std::vector<fs::path>& roots, const fs::path& into) {
  fs::create_directories(into);
  for (const auto& [path, origin] : overlay(roots)) {
    if (!path.starts_with('.')) copy_entry(origin, into / path);
  }
}

Strings packages_in(const Layer& layer) {
  Strings names = split(read_file_or_empty(layer.origins()), "\n");
  for (auto& name : names) name.resize(name.find('\t'));
  return names;
}

// Gradle packs every file of this folder into the app.
void link_app_libraries(const fs::path& sdk, const Target& target) {
  fs::path libdir = fs::path("sysroot/usr/lib") / target.triple;
  for (const auto& name : list_folder(sdk / libdir)) {
    if (!name.ends_with(".so") || fs::is_symlink(sdk / libdir / name)) continue;
    make_link(sdk / target.platform.app_libraries / target.arch_names.app_abi / name, "../.." / libdir / name);
  }
}

}  // namespace

Manifest describe_sdk(const Plan& plan, const Layers& layers, const HostTools& tools) {
  Manifest manifest{.target = plan.target,
                    .base = plan.base.name,
                    .glibc = plan.base.glibc,
                    .runs_on = plan.base.runs_on,
                    .is_static = plan.is_static,
                    .is_slim = plan.is_slim,
                    .profile = plan.profile,
                    .from_device = plan.from_device,
                    .platform_sdk = tools.platform_sdk ? tools.platform_sdk->folder : ""};
  manifest.apt = plan.apt;
  if (plan.distribution) manifest.distribution = plan.distribution->name;
  for (const auto& step : plan.steps) {
    const StepReport& report = layers.at(step.name).report;
    manifest.steps.push_back(report.step);
    if (step.kind == StepKind::kAptPackages) manifest.apt_packages = packages_in(layers.at(step.name));
    if (!step.is_package()) continue;
    manifest.packages.push_back({step.name, step.version, step.provider(), step.license, report.fixes, {}});
    for (const auto& feature : step.features) manifest.packages.back().features.push_back(feature.name);
    manifest.known_defects.insert(manifest.known_defects.end(), step.recipe.known_defects.begin(),
                                  step.recipe.known_defects.end());
  }
  return manifest;
}

std::string sdk_key(const Plan& plan, const Layers& layers, const Manifest& manifest, const StringMap& generated) {
  std::string inputs = format_manifest(manifest);
  for (const auto& name : plan.sysroot)
    inputs += layers.at(name).folder.filename().string() + layers.at(name).report.digest;
  for (const auto& step : plan.steps) inputs += shell_line(step.vendored);
  for (const auto& [name, content] : generated) inputs += name + sha256(content);
  return sha256(inputs);
}

void assemble(const Plan& plan, const Layers& layers, const StringMap& layer_of, const StringMap& generated,
              const DataFolders& data, const fs::path& folder) {
  std::vector<fs::path> licenses;
  for (const auto& name : plan.sysroot) licenses.push_back(layers.at(name).licenses());
  fs::create_directories(folder / "sysroot");
  for (const auto& [path, name] : layer_of) copy_entry(layers.at(name).root() / path, folder / "sysroot" / path);
  link_for_loader(folder / "sysroot", plan.target);
  link_for_ninja(folder / "sysroot", plan.target);
  if (!plan.target.platform.app_libraries.empty()) link_app_libraries(folder, plan.target);
  copy_merged(licenses, folder / "licenses");
  make_wheels(folder, plan, data);
  write_file(folder / "licenses/files.tsv", owner_table(layers, layer_of));
  write_file(folder / "sbom.json", bill_of_materials(plan, layers));

  for (const auto& [path, content] : generated) {
    (path.starts_with("bin/") ? write_program : write_file)(folder / path, content);
  }
}

}  // namespace crosstorch
