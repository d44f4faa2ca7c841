// Replaces the SDK's libraries that a program loads by libraries with only what the program can reach.
//
// `bundle --slim` follows the references between sections, as the linker's garbage collection does. It follows a
// registration pointer only when one of its operators is called. A function calls an operator if it refers to a lookup
// function and to the operator's name. The operators of a block that was written by hand are the names among its
// strings, and the block is kept or left out as a whole. The linker then gets copies of the objects in which the other
// pointers are null, and a list of the symbols to export. A recipe's `slim.toml` names the lookup functions and the
// optional parts.
#pragma once

#include "os/progress.hpp"
#include "slim/linker.hpp"

namespace crosstorch {

// One binary of a bundle, as it is before anything is left out.
struct LoadedBinary {
  WholeBinary binary;
  std::string soname;
  bool is_opened = false;  // It is loaded with dlopen, so any of its symbols may be used.
  bool is_system = false;  // It is a part of the C library.
};

struct CodeShare {
  std::string name;  // A library and a folder of its source.
  std::uintmax_t bytes = 0;
};

struct SlimReport {
  Strings operators;  // Those that were kept, each with its overload.
  size_t all_operators = 0;
  Strings parts;
  Strings parts_left_out;
  std::vector<CodeShare> shares;  // The largest comes first.
};

struct SlimLibraries {
  std::map<fs::path, fs::path> files;  // The new file of each library that is still loaded, by its file in the SDK.
  SlimReport report;
};

// Throws if the SDK was made without --slim, or if a model cannot be read. It is quick.
void require_slim_inputs(const Sdk& sdk, const SlimRequest& request);

// The new files are written to `scratch`.
SlimLibraries make_slim_libraries(const Sdk& sdk, const std::vector<LoadedBinary>& binaries, const SlimRequest& request,
                                  const fs::path& scratch, Progress& progress);

}  // namespace crosstorch
