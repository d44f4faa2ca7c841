#include "spec/catalog.hpp"

namespace crosstorch {
namespace {

template <typename Item>
const Item& named(const std::vector<Item>& items, const std::string& name, std::string_view kind) {
  Strings names;
  for (const auto& item : items) {
    if (lower(item.name) == lower(name)) return item;
    names.push_back(item.name);
  }
  throw bad_input(fmt::format("unknown {} '{}'", kind, name), suggest(name, names));
}

template <typename Item>
std::vector<Item> load_files(const DataFolders& data, const fs::path& folder, Item (*load)(const fs::path&)) {
  std::vector<Item> items;
  for (const auto& name : data.list(folder)) {
    if (name.ends_with(".toml")) items.push_back(load(data.require(folder / name)));
  }
  return items;
}

}  // namespace

Catalog Catalog::load(const DataFolders& data) {
  data.require("recipes");
  Catalog catalog{
      load_files(data, "targets", load_target), load_files(data, "bases", load_base), load_distributions(data), {}};
  for (const auto& name : data.list("recipes")) {
    fs::path folder = data.require(fs::path("recipes") / name);
    if (fs::is_directory(folder)) catalog.recipes.push_back(load_recipe(folder));
  }
  Table apt = Table::load(data.require("apt.toml")).require_format(1).allow({"format", "skip", "drop"});
  catalog.apt = {apt.texts("skip"), apt.texts("drop")};
  return catalog;
}

bool names_target_file(const std::string& name) { return lower(name).ends_with(".toml") || contains(name, "/"); }

Target Catalog::target(const std::string& name) const {
  if (names_target_file(name)) return load_target(name);
  for (const auto& target : targets) {
    if (has(target.aliases, lower(name))) return target;
  }
  return named(targets, name, "target");
}

const Base& Catalog::base(const std::string& name) const { return named(bases, name, "base"); }

const Recipe& Catalog::recipe(const std::string& name) const { return named(recipes, name, "package"); }

const Recipe& Catalog::owner(const std::string& name) const {
  Strings known;
  for (const auto& each : recipes) {
    known.push_back(each.name);
    for (const auto& feature : each.features) known.push_back(feature.name);
    if (has(known, name)) return each;
  }
  for (const auto& each : recipes) {
    append(known, each.switches());
    if (has(known, name)) return each;
  }
  // The user may have left out the package's prefix, as in videoio for opencv-videoio.
  auto meant = std::ranges::find_if(known, [&](const std::string& each) { return each.ends_with("-" + name); });
  throw bad_input(fmt::format("unknown package '{}'", name), suggest(meant == known.end() ? name : *meant, known));
}

}  // namespace crosstorch
