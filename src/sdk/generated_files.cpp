#include "sdk/generated_files.hpp"

#include "os/tree.hpp"
#include "sdk/emulated_cpu.hpp"
#include "sdk/link_line.hpp"

namespace crosstorch {
namespace {

// Adds each file of a data folder, with its @names@ replaced.
void add_templates(const fs::path& folder, const StringMap& values, StringMap& files) {
  for (const auto& path : list_tree(folder)) files[path] = fill_names(read_file(folder / path), values);
}

// A recipe may add files only below the top-level names that the SDK has anyway.
void add_package_templates(const fs::path& folder, const StringMap& values, StringMap& files) {
  for (const auto& path : list_tree(folder)) {
    std::string top = path.substr(0, path.find('/'));
    if (files.contains(path) || has({"bin", "licenses", "pkgconfig", "precompile", "sysroot"}, top)) continue;
    throw bad_input(fmt::format("a recipe's sdk/{} has no place in an SDK", path),
                    "use sdk/pkgconfig or sdk/precompile");
  }
  add_templates(folder, values, files);
}

// All the features that the package's recipe offers, separated by spaces.
std::string feature_names(const DataFolders& data, const std::string& package) {
  Strings names;
  for (const auto& feature : load_recipe(data.require(fs::path("recipes") / package)).features)
    names.push_back(feature.name);
  return join(names, " ");
}

}  // namespace

StringMap generated_files(const Plan& plan, const Layers& layers, const DataFolders& data, const HostTools& tools) {
  const Target& target = plan.target;
  StringMap values = toolchain_values(data, tools, target);
  values["toolchain"] = fill_toolchain_file(data, target, values);
  values.insert(target.platform.template_values.begin(), target.platform.template_values.end());
  values["qemu"] = target.arch_names.qemu;
  values["emulated_cpu"] = target.name == kNativeTarget ? "" : target.qemu_cpu;
  if (plan.is_static) values["toolchain"] += data.fill_template("static.cmake", {});
  values["toolchain"] += data.fill_template(kKeepFlags, {});
  StringMap files;
  for (const auto& [name, script] : fill_compiler_scripts(data, tools, target, values)) files["bin/" + name] = script;
  for (const auto& [path, text] : emulated_cpu_files(target, data)) files["sysroot/" + path] = text;
  add_templates(data.require("sdk"), values, files);
  // crosstorch_add_model needs these two folders.
  for (const char* name : {"runtime", "python"}) {
    fs::path folder = data.require(name);
    for (const auto& path : list_tree(folder)) files[fs::path("cmake/model") / name / path] = read_file(folder / path);
  }
  if (auto more = data.find(system_folder(target) / "sdk")) add_templates(*more, values, files);
  for (const auto& step : plan.steps) {
    if (!step.is_package()) continue;
    values["version"] = step.version;
    values["cflags"] = shell_line(step.recipe.cflags);
    values["libraries"] = link_line(step, layers, plan);
    values["features"] = feature_names(data, step.name);
    add_package_templates(data.require(fs::path("recipes") / step.name) / "sdk", values, files);
  }
  return files;
}

}  // namespace crosstorch
