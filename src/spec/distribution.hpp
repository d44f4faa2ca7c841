// A system that a board runs, as --os names it. data/distributions/bookworm.toml describes the keys.
#pragma once

#include "spec/data_folders.hpp"
#include "spec/download.hpp"

namespace crosstorch {

// What `probe` must find on a board.
struct Identity {
  Strings ids;  // The ID in /etc/os-release is one of these.
  std::string version;
  std::string marker;  // A file that exists. Empty for none.
};

struct Distribution {
  std::string name;
  std::string summary;  // As in "Ubuntu 22.04".
  Strings aliases;
  Strings arches;    // Empty for every architecture.
  std::string base;  // Empty if no base is old enough.
  // The base's packages come from this system's own archive. Otherwise the base is an older system.
  bool has_own_base = false;
  std::string glibc;
  std::string glibcxx;             // The newest symbol version of its libstdc++.
  std::vector<AptSource> sources;  // Further repositories for --apt.
  Identity identify;
  // The architectures for which its C++ libraries have another ABI than the base's.
  Strings other_cxx_abi;
  // Only for a system that includes a GPU's driver:
  std::string gpus;           // The range of the built-in GPUs on whose boards it runs. Empty for any board.
  std::string cuda;           // The range of CUDA's releases that its driver runs. Empty for all.
  bool has_own_cuda = false;  // Only the CUDA libraries that it installs work there, and not those of pip's index.
};

std::vector<Distribution> load_distributions(const DataFolders& data);
// Finds one by its name or an alias, in any letter case. Throws with a suggestion if there is none.
Distribution find_distribution(const std::vector<Distribution>& all, const std::string& name);

}  // namespace crosstorch
