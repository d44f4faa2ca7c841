// The slim.toml files of an SDK's recipes. torch's describes the keys.
#pragma once

#include "spec/data_folders.hpp"
#include "spec/manifest.hpp"

namespace crosstorch {

// Something that a library sets up when it is loaded, and that a slim bundle has only if the program asks for it.
struct OptionalPart {
  std::string name;
  // It is kept if the program imports one of `symbols`, or if the program or a model names one of `operators`.
  Strings symbols;
  Strings operators;
  bool for_models = false;
  // These are left out without it:
  Strings keys;       // Globs of the dispatch keys whose kernels it has.
  Strings objects;    // Globs of the object files whose initialisers it has.
  Strings functions;  // Symbols that are replaced by a function that throws.
  Strings skipped;    // Symbols that are replaced by a function that does nothing.
  // These come with it:
  Strings schemas;  // Globs of the namespaces whose operators are all declared.
  Strings needs;    // Operators.
  bool runs_scripts = false;
};

struct SlimRules {
  Strings libraries;  // Those that have the `functions` and that report an operator which was left out.
  Strings lookups;    // The symbols of the functions that find an operator by its name.
  std::vector<OptionalPart> parts;
};

SlimRules load_slim_rules(const Manifest& manifest, const DataFolders& data);

}  // namespace crosstorch
