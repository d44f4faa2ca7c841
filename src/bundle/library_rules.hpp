// data/device/libraries.toml: what `bundle` knows about libraries beyond their headers.
#pragma once

#include "spec/data_folders.hpp"

namespace crosstorch {

// A binary whose name matches `library`, or that imports a symbol of `calls`, loads the libraries of `opens`.
struct DlopenRule {
  std::string library;
  Strings calls;
  Strings opens;
  Strings plugins;          // Globs below the sysroot's library folder, of plug-ins that it also loads.
  std::string plugin_home;  // The bundle's folder in which it looks for the plug-ins' own folders.
};

struct LibraryRules {
  Strings glibc;    // Globs of the libraries that must come from the same release as the loader.
  Strings openers;  // Globs of the functions that load a library by name.
  std::vector<DlopenRule> dlopen_rules;
};

// Leaves out the rules for other versions of glibc.
LibraryRules load_library_rules(const DataFolders& data, const std::string& glibc);

}  // namespace crosstorch
