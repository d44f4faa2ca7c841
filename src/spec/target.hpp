// Targets and bases. A target is a device. A base is the C library, C++ runtime and loader that programs are built
// against. docs/recipes.md introduces both files.
#pragma once

#include <map>
#include <string>

#include "os/error.hpp"
#include "os/system.hpp"
#include "os/text.hpp"
#include "spec/download.hpp"
#include "spec/platform.hpp"

namespace crosstorch {

// The name of the target that is this machine itself.
inline constexpr const char* kNativeTarget = "native";

struct Target {
  // Sets `os`, and reads the data of that platform and of `arch`.
  void set_platform(const std::string& name);

  std::string name;
  std::string summary;
  Strings aliases;
  std::string arch;
  std::string triple;
  std::string debian_arch;
  Strings cpu_flags;
  Strings link_flags;
  Strings gcc_flags;
  std::string qemu_cpu;
  // The features that /proc/cpuinfo must list on a machine that runs its programs without QEMU.
  Strings cpu_features;
  std::map<std::string, StringMap> options;       // CMake options of source builds, by package.
  std::map<std::string, StringMap> slim_options;  // They override those with --slim.
  std::string glibc;                              // The device's glibc. Empty if it is not known.
  std::string os = kDefaultOs;
  std::string os_version;    // The oldest release or API level of a system without glibc.
  std::string distribution;  // The system that the device runs, as --os names it. Empty if it is not known.
  std::string no_cuda;       // Why the device cannot run an SDK with CUDA. Empty if it may be able to.
  std::string gpu;           // The compute capability of its built-in GPU. Empty if it has none.
  Platform platform;
  Arch arch_names;
};

struct Base {
  std::string name;
  bool is_default = false;
  AptSource source;
  std::string glibc;
  std::string glibcxx;  // The newest symbol version of its libstdc++; empty if that is not known.
  std::string runs_on;
  Strings packages;
  Strings extras;           // The entries of `packages` that a vendor's toolchain may lack.
  Strings static_packages;  // Further packages for a static SDK.
  Strings drop;
  Strings lacks;  // Debian architectures that the suite does not have.
  std::string os = kDefaultOs;
  // Only on a platform without glibc:
  bool is_platform_sdk = false;  // The base is the platform SDK, which is not copied into the SDK.
  StringMap recipes;             // Without a platform SDK: the recipes that the base is made of, with their versions.
};

Target load_target(const fs::path& file);
Base load_base(const fs::path& file);

// The values of {arch}, {multiarch}, {libdir} and {so}.
StringMap placeholders_of(const Target& target);
// Replaces each {name} that `values` has.
std::string expand(std::string text, const StringMap& values);
Strings expand(Strings texts, const StringMap& values);

}  // namespace crosstorch
