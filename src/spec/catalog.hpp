// All targets, bases and recipes, read into memory. Names are looked up in any letter case.
#pragma once

#include <vector>

#include "spec/data_folders.hpp"
#include "spec/distribution.hpp"
#include "spec/recipe.hpp"
#include "spec/target.hpp"

namespace crosstorch {

// The content of apt.toml.
struct AptRules {
  Strings skip;
  Strings drop;
};

// Whether the argument is the path of a target file, and not a name.
bool names_target_file(const std::string& name);

struct Catalog {
  static Catalog load(const DataFolders& data);

  // Finds a target by name, by alias, or by the path of a TOML file.
  Target target(const std::string& name) const;
  const Base& base(const std::string& name) const;
  const Recipe& recipe(const std::string& name) const;
  // Returns the recipe that has this name as its own, as a feature, or as a part that --without can leave out.
  const Recipe& owner(const std::string& name) const;

  std::vector<Target> targets;
  std::vector<Base> bases;
  std::vector<Distribution> distributions;
  std::vector<Recipe> recipes;
  AptRules apt;
};

}  // namespace crosstorch
