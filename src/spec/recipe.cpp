#include "spec/recipe.hpp"

#include "spec/document.hpp"

namespace crosstorch {
namespace {

void read_features(const Table& table, Recipe& recipe) {
  table.allow({"names", "with", "versions", "otherwise", "makes", "bundled", "os", "kit", "builds", "in_wheel",
               "shared", "prebuilt_only", "link_flags"});
  if (!recipe.providers.contains(kSource)) throw table.error_at_key("names", "a feature needs a source.toml");
  for (const auto& name : table.one_or_more("names")) {
    recipe.features.push_back({lower(name), table.texts("with"), read_range(table),
                               table.text("otherwise", "it is in " + read_range(table) + " alone"),
                               replace_all(table.text("makes"), "{feature}", replace_all(name, recipe.name + "-", "")),
                               table.flag("bundled"), read_systems(table), table.flag("kit"), table.flag("builds"),
                               table.flag("in_wheel"), table.flag("shared"), table.flag("prebuilt_only"),
                               table.texts("link_flags")});
  }
}

}  // namespace

Strings Recipe::switches(const std::string& arch) const {
  Strings names;
  if (!providers.contains(kSource)) return names;
  for (const auto& each : providers.at(kSource).conditionals) {
    if (!arch.empty() && !each.when.arch.empty() && each.when.arch != arch) continue;
    if (!each.when.without.empty()) names.push_back(each.when.without);
    append(names, each.prefers);
  }
  return names;
}

Recipe load_recipe(const fs::path& folder) {
  Table table = Table::load(folder / "recipe.toml");
  table.require_format(1).allow({"format", "summary", "license", "default", "passes_strings", "gpu", "interpreter",
                                 "from_device", "vendored", "replaced_by", "follows", "pairs", "feature", "os"});
  Recipe recipe{.name = folder.filename(),
                .folder = folder,
                .summary = table.required_text("summary"),
                .license = table.required_text("license"),
                .is_default = table.flag("default"),
                .passes_strings = table.flag("passes_strings"),
                .is_gpu = table.flag("gpu"),
                // A copy of this recipe from an earlier release lacks the key.
                .is_interpreter = table.flag("interpreter", folder.filename() == "cpython"),
                .from_device = table.texts("from_device"),
                .vendored = table.texts("vendored"),
                .systems = read_systems(table),
                .replaced_by = table.text("replaced_by"),
                .follows = table.text("follows"),
                .pairs = table.settings("pairs")};
  recipe.has_slim_rules = fs::exists(folder / kSlimRulesFile);
  recipe.providers = load_provider_recipes(folder);
  for (const auto& feature : table.tables("feature")) read_features(feature, recipe);
  if (recipe.follows.empty() && recipe.providers.contains(kWheel) &&
      !recipe.providers.at(kWheel).wheel().required.empty())
    throw table.error_at_key("follows", "a wheel.toml with 'required' needs 'follows', the package that requires them");
  return recipe;
}

}  // namespace crosstorch
