#include "layers/source_tree.hpp"

#include "binary/relink.hpp"
#include "compile/debug_info.hpp"
#include "fetch/local_source.hpp"
#include "layers/file_rules.hpp"
#include "layers/kept_objects.hpp"
#include "layers/root_links.hpp"
#include "os/tree.hpp"

namespace crosstorch {
namespace {

// The features by the package's own names: "video,videoio" for opencv-video and opencv-videoio.
std::string feature_list(const Step& step) {
  Strings names;
  for (const auto& feature : step.features) names.push_back(replace_all(feature.name, step.name + "-", ""));
  return join(names, ",");
}

// The text that replaces the sysroot's path in an installed file. On a platform without glibc, CMAKE_SYSROOT is the
// platform SDK and not the SDK's sysroot.
std::string sysroot_placeholder(const fs::path& file, const Target& target) {
  if (file.extension() == ".pc") return "";
  if (target.platform.uses_glibc) return "${CMAKE_SYSROOT}";
  return "${CMAKE_CURRENT_LIST_DIR}/" + fs::path(".").lexically_relative(file.parent_path()).string();
}

// The SDK has the CUDA toolkit's libraries and headers in its sysroot.
std::string replace_toolkit_paths(std::string text, const CudaToolkit& toolkit, const StringMap& placeholders) {
  for (const auto& [folder, path] : StringMap{{"include", "{sysroot}/usr/include"}, {"lib", "{sysroot}/{libdir}"}})
    text = replace_all(text, (toolkit.target_folder / folder).native(), expand(path, placeholders));
  return text;
}

}  // namespace

SourceTree::SourceTree(fs::path folder, const Step& step, const Target& target, const HostTools& tools)
    : folder_(std::move(folder)),
      step_(step),
      target_(target),
      tools_(tools),
      placeholders_(placeholders_of(target)),
      cmake_{step.name, folder_ / "build", folder_ / "build.log", tools, tools.environment()} {
  placeholders_.insert({{"source", folder_ / "src"},
                        {"build", folder_ / "build"},
                        {"sysroot", folder_ / "sysroot"},
                        {"host", folder_ / "host/usr"},
                        {"python", tools.python},
                        {"features", feature_list(step)},
                        {"version", step.version},
                        {"gpus", join(step.gpus, ";")}});
  if (const auto& toolkit = tools.toolkit)
    placeholders_.insert({{"toolkit", toolkit->facts.folder}, {"toolkit_target", toolkit->target_folder}});
  for (const auto& [name, value] : step.recipe.source().environment)
    cmake_.environment[name] = expand(value, placeholders_);
  // Without this, a package would take its version from a git repository above the cache.
  cmake_.environment["GIT_CEILING_DIRECTORIES"] = folder_;
  fs::create_directories(folder_);
  fs::remove(cmake_.log);
  touch(folder_);
}

std::string SourceTree::merge_dependencies(const Layers& earlier) const {
  std::string digests;
  for (const auto& [name, steps] : {std::pair("sysroot", step_.sysroot), std::pair("host", step_.tools)}) {
    Overlay files = overlay(roots_of(steps, earlier));
    std::erase_if(files, [](const auto& file) { return file.first.starts_with(kKeptObjects); });
    sync_tree(files, folder_ / name, folder_ / fmt::format("{}.files", name));
    for (const auto& step : steps) digests += earlier.at(step).report.digest + "\n";
  }
  link_for_ninja(folder_ / "sysroot", target_);
  return digests;
}

std::vector<FixReport> SourceTree::update_source(const Downloader& downloader, const Overlay& data,
                                                 Progress& progress) const {
  const ProviderRecipe& recipe = step_.recipe;
  fs::path fresh = folder_ / "fresh";
  make_empty_folder(fresh);
  bool is_local = !step_.local.source.empty();
  if (is_local) SourcePart{step_.local.source, step_.local.folder, recipe.source().omit}.copy(fresh);
  for (const auto& archive : recipe.archives) extract_archive(archive, downloader, fresh, placeholders_);
  for (const auto& path : glob_tree(fresh, recipe.source().omit)) fs::remove(fresh / path);
  for (const auto& [path, file] : data) write_file(fresh / path, read_file(file));
  write_files(recipe, fresh, placeholders_);
  auto reports = apply_fixes(recipe.fixes, fresh, placeholders_, !is_local);
  for (size_t i = 0; i < reports.size(); ++i) {
    if (reports[i].result == kDoesNotMatch && !recipe.fixes[i].optional)
      progress.note(fmt::format("the fix '{}' does not match", reports[i].id));
  }
  StringMap placeholders = placeholders_;
  placeholders["source"] = fresh;
  for (const auto& command : recipe.source().generate)
    run_logged({expand(command, placeholders), cmake_.environment, fresh}, cmake_.log,
               "generating code of " + step_.name);
  sync_tree(overlay({fresh}), folder_ / "src", folder_ / "src.files");
  fs::remove_all(fresh);
  return reports;
}

void SourceTree::install(const Layer& layer) const {
  copy_outputs(layer.root());
  rearrange(step_.recipe, layer.root(), placeholders_);
  check_outputs(layer.root());
  relocate(layer.root());
  keep_debug_info(step_, folder_, tools_, layer.root());
  if (step_.is_slim) keep_objects(cmake_, layer.root());
  copy_licenses(layer.licenses() / step_.name);
}

void SourceTree::copy_outputs(const fs::path& root) const {
  const StringPairs& rules = step_.recipe.source().job.install;
  if (rules.empty()) cmake_.install(root);
  for (const auto& [glob, folder] : rules) {
    Strings files = glob_tree(cmake_.folder, {expand(glob, placeholders_)});
    if (files.empty())
      throw failure(fmt::format("the recipe of {} installs '{}', which was not built", step_.name, glob));
    for (const auto& file : files)
      copy_entry(cmake_.folder / file, root / expand(folder, placeholders_) / fs::path(file).filename());
  }
}

// A package's own build skips a part that it cannot build without failing, so the result is checked.
void SourceTree::check_outputs(const fs::path& root) const {
  require_features(step_, root, placeholders_, fmt::format("see in {} why it was left out", cmake_.log));
  Strings shared = step_.is_static ? glob_tree(root, {expand("usr/lib/**.{so}", placeholders_)}) : Strings{};
  if (shared.empty()) return;
  throw failure(fmt::format("{} installs {} in spite of --static", step_.name, shared.front()),
                "give its recipe a [[when]] with static = true, or drop --static");
}

void SourceTree::relocate(const fs::path& root) const {
  // Some vendors' toolchains add a run path of their own to everything that they link.
  bool by_vendor = tools_.vendor && step_.kind == StepKind::kSource;
  for (const auto& path : by_vendor ? glob_tree(root, {"usr/bin/*", "**/*.so*"}) : Strings{}) relink(root / path, {});
  for (const auto& path : glob_tree(root, {"**/*.cmake", "**/*.pc"})) {
    if (fs::is_symlink(root / path)) continue;
    std::string text = read_file(root / path);
    if (step_.runs_nvcc()) text = replace_toolkit_paths(text, tools_.toolkit.value(), placeholders_);
    write_file(root / path, replace_all(text, placeholders_.at("sysroot"), sysroot_placeholder(path, target_)));
  }
}

void SourceTree::copy_licenses(const fs::path& folder) const {
  const Strings& globs = step_.recipe.licenses;
  Strings files = glob_tree(folder_ / "src", globs);
  if (files.empty() && !globs.empty())
    throw failure(fmt::format("the source of {} has no licence file at {}", step_.name, join(globs, " or ")));
  for (const auto& file : files) write_file(folder / file, read_file(folder_ / "src" / file));
}

}  // namespace crosstorch
