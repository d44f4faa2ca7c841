// Unpacks Debian's clang and QEMU into the cache of a machine that lacks them. It needs no root. data/tools.toml lists
// the packages.
#pragma once

#include "os/progress.hpp"
#include "toolchain/toolchain.hpp"

namespace crosstorch {

struct ToolNeeds {
  bool compiler = false;
  bool emulator = false;
};

// The folder of the fetched programs. Empty unless the cache has that set.
fs::path fetched_compiler_folder();
fs::path fetched_emulator_folder();

// Whether a source build for the target runs programs under QEMU.
bool emulates_builds(const Target& target);

// What fetch_missing_tools could supply on this machine.
ToolNeeds fetchable_tools(const Target& target, const DataFolders& data);
// Afterwards HostTools::find has each of the needed tools that is fetchable.
void fetch_missing_tools(const Target& target, ToolNeeds needs, bool offline, const DataFolders& data,
                         Progress& progress);

}  // namespace crosstorch
