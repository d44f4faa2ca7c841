#include "layers/wheel.hpp"

#include "binary/elf_imports.hpp"
#include "binary/loader.hpp"
#include "binary/relink.hpp"
#include "fetch/wheel_metadata.hpp"
#include "layers/cpu_part.hpp"
#include "layers/device_libraries.hpp"
#include "layers/file_rules.hpp"
#include "os/hash.hpp"
#include "os/tree.hpp"
#include "os/unpack.hpp"
#include "plan/keys.hpp"

namespace crosstorch {
namespace {

constexpr const char* kStubPrelude = "stubs.c";

// Moves the files that match a glob.
Strings place_files(const StringPairs& places, const fs::path& unpacked, const fs::path& root,
                    const StringMap& placeholders) {
  Strings all = list_tree(unpacked);
  Strings placed;
  for (const auto& [glob, to] : places) {
    for (const auto& path : all) {
      if (!glob_matches(glob, path) || !present(unpacked / path)) continue;
      placed.push_back(destination_of(path, glob, expand(to, placeholders)));
      move_entry(unpacked / path, root / placed.back());
    }
  }
  return placed;
}

Strings without_headers(Strings paths) {
  std::erase_if(paths, [](const std::string& path) { return path.starts_with("usr/include/"); });
  return paths;
}

Selection selection_of(const ProviderRecipe& recipe) {
  Selection selection{"", recipe.licenses};
  for (const auto& places : {recipe.wheel().take, recipe.wheel().load}) {
    for (const auto& [glob, to] : places) selection.only.push_back(glob);
  }
  return selection;
}

// Replaces each glob that matches a skipped file by the other files that it matches, so that large GPU libraries are
// not even decompressed.
Selection without_skipped(const Selection& selection, const Strings& files, const Strings& skip) {
  Strings skipped;
  std::ranges::copy_if(files, std::back_inserter(skipped),
                       [&](const std::string& path) { return any_glob_matches(skip, path); });
  Selection narrowed{selection.from};
  for (const auto& glob : selection.only) {
    auto matches = [&](const std::string& path) { return glob_matches(glob, path); };
    if (std::ranges::none_of(skipped, matches)) {
      narrowed.only.push_back(glob);
    } else {
      std::ranges::copy_if(files, std::back_inserter(narrowed.only),
                           [&](const std::string& path) { return matches(path) && !has(skipped, path); });
    }
  }
  return narrowed;
}

// A symbol stays visible if another library of the wheel imports it.
void hide_private_symbols(const WheelRules& rules, const fs::path& root, const StringMap& placeholders) {
  Strings libraries = rules.hide.empty() ? Strings{} : glob_tree(root, {"usr/lib/**.so*"});
  std::erase_if(libraries,
                [&](const std::string& path) { return fs::is_symlink(root / path) || !read_elf(root / path); });
  std::set<std::string> imported;
  for (const auto& path : libraries) {
    for (const auto& symbol : read_dynamic_symbols(root / path)) {
      if (!symbol.is_defined) imported.insert(symbol.name);
    }
  }
  for (const auto& [glob, symbols] : rules.hide) {
    for (const auto& path : libraries) {
      if (glob_matches(expand(glob, placeholders), path)) hide_symbols(root / path, symbols, imported);
    }
  }
}

void license_wheel(const Step& step, const WheelFile& wheel, const fs::path& unpacked, const fs::path& folder) {
  Strings files = glob_tree(unpacked, step.recipe.licenses);
  if (files.empty())
    throw failure(fmt::format("{} has no licence file at {}", wheel.file.name, join(step.recipe.licenses, " or ")));
  for (const auto& file : files) move_entry(unpacked / file, folder / file.substr(file.find('/') + 1));
}

}  // namespace

std::vector<WheelFile> WheelProvider::wheels_of(const Step& step) const {
  return lock_.at(lock_key(step, plan_)).wheels();
}

StringMap WheelProvider::inputs(const Step& step) const {
  StringMap hashes;
  for (const auto& wheel : wheels_of(step))
    hashes[hashes.empty() ? "wheel" : "wheel " + wheel.project] = wheel.file.sha256;
  if (step.is_gpu_wheel) hashes["stub prelude"] = sha256(data_.fill_template(kStubPrelude, {}));
  if (!step.local.source.empty())
    hashes["device libraries"] = device_libraries_digest(DeviceSysroot(step.local.source, plan_.target, data_));
  return hashes;
}

void WheelProvider::prefetch(const Step& step) const {
  for (const auto& wheel : wheels_of(step)) downloader_.fetch(wheel, progress_);
}

void WheelProvider::make(const Step& step, const Layers& earlier, Layer& layer) const {
  std::vector<WheelFile> wheels = wheels_of(step);
  fs::path unpacked = layer.folder / "unpacked";
  fs::path root = layer.root();
  const ProviderRecipe& recipe = step.recipe;
  StringMap placeholders = placeholders_of(plan_.target);
  for (const auto& wheel : wheels) {
    Selection selection = selection_of(recipe);
    if (step.is_gpu_wheel)
      selection = without_skipped(selection, WheelMetadata(wheel, {}, store_).files(), recipe.wheel().cpu_part.skip);
    unpack_archive(downloader_.path(wheel.file), wheel.file.name, selection, unpacked);
    license_wheel(step, wheel, unpacked, layer.licenses() / step.name / (wheels.size() > 1 ? wheel.project : ""));
    append_file(layer.origins(),
                fmt::format("{0}\t{1}\tpkg:pypi/{0}@{1}\t{2}\n", wheel.project, wheel.version, wheel.file.sha256));
  }
  Strings taken = place_files(recipe.wheel().take, unpacked, root, placeholders);
  if (taken.empty())
    throw failure(fmt::format("{} holds none of the files that the recipe takes", wheels.at(0).file.name));
  Strings optional_libraries = place_files(recipe.wheel().load, unpacked, root, placeholders);
  for (const auto& path : without_headers(list_tree(root))) relink(root / path, recipe.wheel().needed);
  StringMap reached = Loader(root, plan_.target.triple).reach(without_headers(taken));
  for (const auto& path : optional_libraries) {
    if (!reached.contains(path)) fs::remove(root / path);
  }
  layer.report.fixes = apply_file_rules(recipe, root, placeholders);
  weaken(recipe.wheel().weaken, root, placeholders);
  if (step.is_gpu_wheel)
    replace_missing_libraries(root, roots_of(step.sysroot, earlier), recipe.wheel().cpu_part, plan_.target, tools_,
                              data_.fill_template(kStubPrelude, {}));
  hide_private_symbols(recipe.wheel(), root, placeholders);
  if (!step.local.source.empty()) complete_from_device(step, earlier, layer);
  fs::remove_all(unpacked);
}

void WheelProvider::complete_from_device(const Step& step, const Layers& earlier, const Layer& layer) const {
  Strings taken = take_device_libraries(DeviceSysroot(step.local.source, plan_.target, data_), layer.root(),
                                        roots_of(step.sysroot, earlier), plan_.from_device, plan_.target);
  if (taken.empty()) return;
  write_file(layer.licenses() / step.name / "NOTICE.device",
             fmt::format("These libraries were taken from the device's root, and are under their own licences:\n{}\n",
                         join(taken, "\n")));
}

}  // namespace crosstorch
