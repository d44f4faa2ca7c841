#include "sdk/assemble.hpp"

#include "build/shaping.hpp"
#include "os/hash.hpp"
#include "os/tree.hpp"
#include "sdk/sbom.hpp"

namespace crosstorch {
namespace {

// Adds each file of a data folder, with its @names@ filled in.
void add_templates(const fs::path& folder, const StringMap& values, StringMap& files) {
  for (const auto& path : list_tree(folder)) files[path] = fill_names(read_file(folder / path), values);
}

// The linker's flags for those libraries of a layer whose file matches a glob. An archive is named exactly, since the
// base may have a shared library of the same name.
Strings library_flags(const Layer& layer, const Target& target, const std::string& glob) {
  Strings flags;
  for (const auto& name : list_folder(layer.root() / "usr/lib" / target.triple)) {
    if (!glob_matches(glob, name)) continue;
    flags.push_back(name.ends_with(".a") ? "-l:" + name : "-l" + fs::path(name.substr(3)).stem().string());
  }
  return flags;
}

// An archive does not name what it needs, so all that it was built against is offered to the linker, in any order.
// Each list is one word, which pkg-config does not tear apart.
std::string archives_of(const Step& step, const Layers& layers, const Plan& plan) {
  Strings group;
  for (const auto& each : plan.steps) {
    if (each.name != step.name && !(each.is_package() && has(step.sysroot, each.name))) continue;
    append(group, library_flags(layers.at(each.name), plan.target, "lib*.a"));
    // Its own module links it whole, and what was taken from it before would then be defined twice.
    for (const auto& name : each.method.whole_archives) std::erase(group, "-l:lib" + name + ".a");
  }
  std::string whole;
  for (const auto& name : step.method.whole_archives) whole += ",-l" + name;
  return fmt::format("{}-Wl,--start-group,{},--end-group -pthread -ldl -lm -lrt",
                     whole.empty() ? "" : "-Wl,--whole-archive" + whole + ",--no-whole-archive ", join(group, ","));
}

std::string libraries_of(const Step& step, const Layers& layers, const Plan& plan) {
  if (step.is_static) return archives_of(step, layers, plan);
  return join(library_flags(layers.at(step.name), plan.target, "lib" + step.name + "*.so"), " ");
}

// The text files outside the sysroot, by path.
StringMap loose_files(const Layers& layers, const Workshop& shop) {
  const Target& target = shop.plan.target;
  StringMap values = {
      {"arch", target.arch}, {"triple", target.triple}, {"toolchain", toolchain_file(shop.data, shop.tools, target)}};
  if (shop.plan.is_static) values["toolchain"] += shop.data.fill_template("static.cmake", {});
  StringMap files;
  for (const auto& [name, script] : compiler_scripts(shop.data, shop.tools, target)) files["bin/" + name] = script;
  add_templates(shop.data.require("sdk"), values, files);
  for (const auto& step : shop.plan.steps) {
    values["version"] = step.version;
    values["cflags"] = shell_line(step.method.cflags);
    values["libraries"] = libraries_of(step, layers, shop.plan);
    if (step.is_package()) add_templates(shop.data.require(fs::path("recipes") / step.name) / "sdk", values, files);
  }
  return files;
}

// Which folder of licenses/ covers each file of the sysroot.
std::string owner_table(const Layers& layers, const Plan& plan) {
  StringMap owners;
  for (const auto& name : plan.sysroot) {
    for (const auto& path : list_tree(layers.at(name).root())) owners[path] = name;
    for (const auto& line : split(read_file_or_empty(layers.at(name).owners()), "\n")) {
      owners[line.substr(0, line.find('\t'))] = line.substr(line.find('\t') + 1);
    }
  }
  std::string table;
  for (const auto& [path, owner] : owners) table += fmt::format("{}\t{}\n", path, owner);
  return table;
}

Manifest describe(const Layers& layers, const Plan& plan) {
  Manifest manifest{.target = plan.target,
                    .base = plan.base.name,
                    .glibc = plan.base.glibc,
                    .runs_on = plan.base.runs_on,
                    .is_static = plan.is_static,
                    .profile = plan.profile,
                    .from_device = plan.from_device};
  for (const auto& step : plan.steps) {
    const StepReport& report = layers.at(step.name).report;
    manifest.steps.push_back(report.step);
    if (!step.is_package()) continue;
    manifest.packages.push_back({step.name, step.version, step.provider(), step.license, report.fixes, {}});
    for (const auto& feature : step.features) manifest.packages.back().features.push_back(feature.name);
    manifest.limits.insert(manifest.limits.end(), step.method.limits.begin(), step.method.limits.end());
  }
  return manifest;
}

void merge(const std::vector<fs::path>& roots, const fs::path& into) {
  fs::create_directories(into);
  for (const auto& [path, origin] : overlay(roots)) {
    if (!path.starts_with('.')) copy_entry(origin, into / path);
  }
}

}  // namespace

const Strings& own_entries() {
  static const Strings kNames = {"bin",        "env.sh",    "licenses", "meson.ini", "pkgconfig",
                                 "precompile", "sbom.json", "sdk.json", "sysroot",   "toolchain.cmake"};
  return kNames;
}

std::string sdk_key(const Layers& layers, const Workshop& shop) {
  std::string inputs = format_manifest(describe(layers, shop.plan));
  for (const auto& name : shop.plan.sysroot)
    inputs += layers.at(name).folder.filename().string() + layers.at(name).report.digest;
  for (const auto& [name, content] : loose_files(layers, shop)) inputs += name + sha256(content);
  return sha256(inputs);
}

Manifest assemble(const Layers& layers, const Workshop& shop, const fs::path& folder) {
  std::vector<fs::path> roots;
  std::vector<fs::path> licenses;
  for (const auto& name : shop.plan.sysroot) {
    roots.push_back(layers.at(name).root());
    licenses.push_back(layers.at(name).licenses());
  }
  merge(roots, folder / "sysroot");
  link_for_loader(folder / "sysroot", shop.plan.target);
  link_for_ninja(folder / "sysroot", shop.plan.target);
  merge(licenses, folder / "licenses");
  write_file(folder / "licenses/files.tsv", owner_table(layers, shop.plan));
  write_file(folder / "sbom.json", bill_of_materials(shop.plan, layers));
  for (const auto& [path, content] : loose_files(layers, shop)) {
    if (!has(own_entries(), path.substr(0, path.find('/')))) {
      throw bad_input(fmt::format("a recipe's sdk/{} has no place in an SDK", path),
                      "use sdk/pkgconfig or sdk/precompile");
    }
    (path.starts_with("bin/") ? write_program : write_file)(folder / path, content);
  }
  return describe(layers, shop.plan);
}

}  // namespace crosstorch
