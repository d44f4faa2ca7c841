// Reads an ELF library's dynamic symbols, and edits them in place. An edit keeps the file's size and layout.
#pragma once

#include <set>
#include <vector>

#include "os/error.hpp"
#include "os/text.hpp"

namespace crosstorch {

struct DynamicSymbol {
  std::string name;
  bool is_defined = false;
  bool is_weak = false;
  bool is_variable = false;
  bool is_thread_local = false;
};

std::vector<DynamicSymbol> read_dynamic_symbols(const fs::path& library);

// Renames needed libraries and undefined symbols. A new name may not be longer than the old one. Returns the old names
// that the library did not have.
Strings rename_imports(const fs::path& library, const StringMap& names);

// Makes the library use its own definitions of the symbols that match a glob, whatever was loaded before it. Unless
// `shared` names such a symbol, neither the loader nor a linker finds it in the library any more.
void hide_symbols(const fs::path& library, const Strings& globs, const std::set<std::string>& shared);

// Removes needed libraries, with the symbol versions that are required of them, and adds others. Each added name is
// written over a removed one, so it throws if no removed name is long enough.
void replace_needed(const fs::path& library, const Strings& removed, const Strings& added);

}  // namespace crosstorch
