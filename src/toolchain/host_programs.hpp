// Chooses among the releases of clang and CMake that the build machine has, by asking each for its version.
#pragma once

#include <optional>

#include "os/error.hpp"
#include "spec/platform.hpp"

namespace crosstorch {

struct HostProgram {
  fs::path path;
  std::string version;
};

// The system's folders, and then those of the caller's PATH.
Strings program_folders();

// Each clang++ and clang++-N in the folders that runs, the newest first.
std::vector<HostProgram> find_clangs(const Strings& folders);
// The clang++ of the usual release, or else the newest one that is new enough. Empty if there is none.
fs::path choose_clang(const Strings& folders, const HostRules& rules);
// The suffix that a clang shares with the other programs of its LLVM, as -19 for clang++-19.
std::string llvm_suffix_of(const fs::path& clangxx);

// Each cmake in the folders that runs, the newest first.
std::vector<HostProgram> find_cmakes(const Strings& folders);
// The first recent cmake in the range of versions, or else the newest one in it. Empty if there is none.
fs::path choose_cmake(const Strings& folders, const std::string& range);

}  // namespace crosstorch
