// All targets, bases and recipes, read into memory. Names are looked up in any letter case.
#pragma once

#include <vector>

#include "spec/data_folders.hpp"
#include "spec/recipe.hpp"
#include "spec/target.hpp"

namespace crosstorch {

struct Catalog {
  static Catalog load(const DataFolders& data);

  // By name, alias, or the path of a TOML file.
  Target target(const std::string& name) const;
  const Base& base(const std::string& name) const;
  const Recipe& recipe(const std::string& name) const;
  // The recipe of a package, of one of its features, or the first that can leave that out.
  const Recipe& owner(const std::string& name) const;

  std::vector<Target> targets;
  std::vector<Base> bases;
  std::vector<Recipe> recipes;
};

}  // namespace crosstorch
