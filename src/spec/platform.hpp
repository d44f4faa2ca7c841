// What differs between operating systems and between architectures. The data is in data/systems/*/platform.toml and
// data/architectures.toml, which describe each key.
#pragma once

#include "binary/format.hpp"
#include "os/error.hpp"
#include "os/text.hpp"

namespace crosstorch {

// The operating system of a target or a base whose file names none.
inline constexpr const char* kDefaultOs = "linux";

// How crosstorch finds its tools when it runs on a platform.
struct HostRules {
  Strings builds_for;        // Empty for all platforms.
  std::string usual_clang;   // The major release that is taken if it is installed. Empty for the one without a number.
  std::string oldest_clang;  // Empty if the usual one is the only one that is taken.
  std::string linker;
  std::string archiver;
  std::string install_help;
};

struct Platform {
  std::string name;
  BinaryFormat format = BinaryFormat::kElf;
  bool uses_glibc = false;
  std::string library_suffix;
  Strings allowed_flags;
  std::string sdk_kind;
  std::string wheel_tag;
  std::string toolchain_file;
  Strings link_flags;
  Strings static_link_flags;
  StringMap cmake_options;
  StringMap template_values;
  Strings sdk_entries;
  std::string app_libraries;
  Strings audits;
  std::string uname;
  bool uses_adb = false;
  std::string root_loader;
  StringMap root_cpus;
  std::string run_help;
  std::string lower_version_help;
  HostRules host;
};

struct Arch {
  // Whether a kernel of this architecture starts programs of that one.
  bool runs(const std::string& arch) const { return arch == name || has(also_runs, arch); }

  std::string name;
  Strings uname;
  std::string qemu;
  std::string app_abi;
  std::string cmake;
  Strings also_runs;
  std::uint64_t large_page = 0;  // The largest page size with which a common kernel runs its programs, or 0.
  std::string page_help;
};

// These functions read the standard data folders once in a process.
const std::vector<Platform>& all_platforms();
Strings platform_names();
// Throws if there is no such platform.
const Platform& find_platform(const std::string& name);
const Platform& host_platform();
// `name` may also be what `uname -m` prints. An architecture that the data does not list is named alike everywhere.
Arch find_arch(const std::string& name);

// The error for a package, a feature or a flag that the target's platform does not have.
Error wrong_platform(const std::string& subject, const Strings& allowed, const std::string& target,
                     const std::string& os, const std::string& help = "");

}  // namespace crosstorch
