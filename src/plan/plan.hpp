// Turns a request into steps, each of which makes one layer of files. Pure.
#pragma once

#include <vector>

#include "plan/choice.hpp"

namespace crosstorch {

enum class StepKind {
  kBase,
  kDeviceSysroot,
  kVendorGcc,
  kPlatformSdk,
  kDebian,
  kAptPackages,
  kWheel,
  kToolkit,
  kPrefix,
  kSource,
  kHostTools
};

// What a step asks apt for.
struct AptQuery {
  Strings whole;
  Strings load;
  Strings present;                  // Packages that apt treats as already installed.
  bool takes_dependencies = false;  // The dependencies of `load` are taken whole, and not only their loaded libraries.
  std::vector<AptSource> sources;
};

// Files outside the store's downloads that a step reads: the user's source, prefix or device root, or a git clone.
struct LocalSource {
  fs::path source;
  std::string folder;  // The subfolder to use. Empty for all of it.
};

struct Step {
  bool is_prebuilt() const { return kind != StepKind::kSource && kind != StepKind::kHostTools; }
  bool is_package() const { return !is_base && kind != StepKind::kHostTools && kind != StepKind::kAptPackages; }
  bool runs_nvcc() const { return has(recipe.source().needs, kNvcc); }
  bool uses_toolkit() const { return runs_nvcc() || kind == StepKind::kToolkit; }
  bool runs_clang() const { return !is_prebuilt() || is_gpu_wheel || !recipe.debian().compiled.empty(); }
  bool asks_apt() const {
    return kind == StepKind::kBase || kind == StepKind::kDebian || kind == StepKind::kAptPackages;
  }
  std::string provider() const;

  std::string name;
  StepKind kind = StepKind::kBase;
  bool is_base = false;
  std::string version;  // For a wheel that is not yet pinned, this is the requested series or empty.
  std::string license;
  // With its conditions applied, and with the target's and the user's CMake options merged in.
  ProviderRecipe recipe;
  std::vector<Feature> features;
  Strings vendored;  // As in Recipe.
  bool is_static = false;
  bool is_slim = false;  // The layer also holds the object files of its shared libraries.
  std::string profile = kRelease;
  Strings gpus;  // The compute capabilities that nvcc compiles for.
  LocalSource local;
  bool is_gpu_wheel = false;  // The layer is the CPU part of a GPU wheel.
  Strings user_options;       // The names of the CMake options that -D sets.
  GitSource git;
  AptQuery apt;
  PipQuery pip;
  Strings sysroot;  // The steps whose layers it builds against, in the order in which they are merged.
  Strings tools;    // The steps whose programs it runs.
};

struct Plan {
  Target target;
  Base base;  // With a vendor's toolchain, it has the suite of the prebuilt packages and the toolchain's glibc.
  std::optional<Distribution> distribution;
  std::vector<Step> steps;  // Each step comes after those that it needs.
  Strings sysroot;          // The steps whose layers make the SDK, in the order in which they are merged.
  bool is_static = false;
  bool is_slim = false;
  std::string profile;
  Strings apt;          // The packages of --apt.
  std::string python;   // The version of the Python for which wheels are made. Empty if none are.
  Strings from_device;  // The libraries that the device must supply.
  Strings reasons;      // Why each package that had several candidates comes from its provider.
};

Plan make_plan(const Request& request, const Catalog& catalog, const PlanFacts& facts = {});

}  // namespace crosstorch
