// A package and the ways to get it. docs/recipes.md introduces the files.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "spec/provider_recipe.hpp"

namespace crosstorch {

// The feature that makes wheels for the target's Python.
inline constexpr const char* kPythonFeature = "python";
inline constexpr const char* kSlimRulesFile = "slim.toml";

// An optional part of a package, which --with adds.
struct Feature {
  std::string name;
  Strings with;  // The packages and features that it needs.
  std::string versions;
  std::string otherwise;          // Why the other versions do not have it.
  std::string makes;              // A glob that must match a file of the package's layer.
  bool needs_submodules = false;  // Its source is only in a checkout that has its submodules.
  Strings systems;
  bool needs_platform_sdk = false;  // Only when the package is built from source.
  bool builds = false;              // Requesting it selects the source provider.
  bool in_wheel = false;            // The package's wheel has it too.
  bool needs_shared = false;
  bool prebuilt_only = false;  // The source build cannot make it.
  Strings link_flags;  // Added to every link, in the SDK and in users' projects, if the package is built from source.
};

struct Recipe {
  // The names that --without can leave out of the source build. A non-empty `arch` limits them to that architecture.
  Strings switches(const std::string& arch = "") const;

  std::string name;
  fs::path folder;
  std::string summary;
  std::string license;
  bool is_default = false;
  bool passes_strings = false;  // Its interface has std::string, so it must use the program's string ABI.
  bool is_gpu = false;          // Requesting it selects the GPU builds of the other packages.
  bool is_interpreter = false;  // It is the target's Python, whose version --python sets.
  Strings from_device;  // Libraries that it loads and that the device must have, because they belong to a driver.
  Strings vendored;     // Globs of its copies of other projects' files. Each gives way as a whole to another layer's.
  Strings systems;
  std::string replaced_by;  // It is not added as a suggestion if that package is in the SDK.
  std::string follows;      // The package whose release decides this package's release.
  StringMap pairs;
  std::vector<Feature> features;
  bool has_slim_rules = false;
  std::map<std::string, ProviderRecipe> providers;
};

Recipe load_recipe(const fs::path& folder);

}  // namespace crosstorch
