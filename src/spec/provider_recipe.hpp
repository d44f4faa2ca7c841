// One provider's file of a recipe: debian.toml, wheel.toml, toolkit.toml or source.toml. docs/recipes.md introduces
// them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "os/error.hpp"
#include "os/text.hpp"
#include "spec/condition.hpp"
#include "spec/download.hpp"

namespace crosstorch {

inline constexpr const char* kDebian = "debian";
inline constexpr const char* kWheel = "wheel";
inline constexpr const char* kSource = "source";
inline constexpr const char* kToolkit = "toolkit";  // The CUDA toolkit of the build machine.
inline constexpr const char* kPrefix = "prefix";    // A folder of the user's. No file of a recipe describes it.
// The entry of `needs` in a source build that compiles for a GPU.
inline constexpr const char* kNvcc = "nvcc";

struct Archive {
  Download file;
  std::string pool;                 // Its path in Debian's pool. Empty if only its URLs serve it.
  std::optional<std::string> from;  // The folder to extract. None means the archive's single top folder.
  Strings only;
  std::string into;
  Condition when;
  std::string snapshot;  // A time at which Debian's pool had it. Empty for the `recipes_time` of mirrors.toml.
};

struct Release {
  std::string version;
  std::vector<Archive> archives;
  // Only in source.toml:
  std::string gcc;   // The oldest GCC that builds it.
  StringMap beside;  // This release is the default when one of these packages is built from source in that series.
  // Only in debian.toml:
  std::string base;
  Strings lacks;  // The Debian architectures for which the suite does not have it.
  Strings packages;
  Strings load;
  Strings skip;
  Strings feature_packages;        // The packages of one part of a feature. The first is loaded.
  std::optional<Strings> depends;  // Replaces the `depends` of the file.
  StringPairs move;                // Applied before the `move` of the file.
  StringPairs links;
};

struct RecipeFile {
  std::string to;
  std::string content;
  Condition when;
  bool is_template = false;  // @version@ in its content is replaced.
};

struct Fix {
  std::string id;
  std::string why;
  std::string file;
  std::string find;
  std::string replace;
  Condition when;
  bool optional = false;
  bool any_case = false;
};

// A [[limit]] table: a defect of a prebuilt package, or a part that is left out because its source is not served.
struct KnownDefect {
  std::string package;
  std::string check;
  std::string why;
  std::string avoid;
  Condition when;
};

struct CmakeJob {
  std::string cmake_dir;
  StringMap options;
  Strings targets;
  StringPairs install;
};

// The CUDA releases and the compute capabilities that a source release can be built for. Both are version ranges.
struct CudaRange {
  std::string versions;
  std::string gpus;
};

// The releases of the build machine's programs that a source release can be built with. Both are version ranges.
struct ToolRange {
  std::string cmake;
  std::string gcc;
};

// A [[when]] table: settings that are merged into the rest of the file if the condition holds.
struct ConditionalSettings {
  Condition when;
  Strings prefers;  // Names that this recipe treats as requested, unless --without names them.
  Strings suggests;
  Strings cflags;
  Strings depends;
  Strings tools;
  Strings needs;
  CudaRange cuda;
  ToolRange accepts;
  StringMap options;
  StringMap environment;
  Strings targets;
  std::vector<Strings> generate;
  Strings omit;
  bool has_sections = false;
  StringPairs move;
  StringPairs links;
  Strings drop;
  StringPairs take;
};

// A dependency of which upstream's repository has its own copy.
struct Submodule {
  std::string package;
  std::string folder;
  std::string versions;
};

// How to read a source tree that is a user's checkout or a git clone instead of the recipe's archive.
struct CheckoutRules {
  std::string version_file;
  std::string repository;
  std::vector<Submodule> submodules;
};

// Source files that the accelerator compiles with the same precompiled header, flags and batch size.
struct CompileGroup {
  std::string name;
  Strings files;
  Strings except;
  std::string header;
  Strings flags;
  std::int64_t batch = 0;
  Strings harmless;
};

struct WheelPlatform {
  std::string triple;
  Strings tags;
  std::string versions;  // The releases that have a wheel.
  std::string gpu;       // The releases whose wheel is a GPU build unless it is labelled +cpu. Empty for none.
  std::string series;    // The default series. Empty means the newest.
};

// Releases whose wheel does not run on some CPUs.
struct CpuExclusion {
  std::string versions;
  Strings cpus;
  std::string why;
};

// A wheel uses libstdc++'s old std::string if its `file` holds `text`.
struct OldAbiMarker {
  std::string file;
  std::string text;
  std::string versions;  // The releases that are assumed to use it until the wheel has been read. Empty for none.
};

// GPUs that run only code which was compiled for exactly their compute capability, and whose code runs on no other GPU.
struct ExactCodeRule {
  Strings gpus;
  std::string cuda;  // The releases of CUDA in which they run no other code.
};

// For each glob of library files, the globs of the undefined symbols to make weak.
using WeakenRules = std::map<std::string, Strings>;

// A [[compile]] table: a C file of the recipe that is compiled into the layer.
struct CompiledFile {
  std::string to;
  std::string source;
  Strings needed;
  Condition when;
};

// A [[rename]] table: new names for the needed libraries and undefined symbols of a library.
struct ImportRename {
  std::string file;
  StringMap names;
  Condition when;
};

// A [[feature]] table of debian.toml: features that Debian ships prebuilt.
struct PrebuiltFeatures {
  Strings names;
  Strings parts;  // The values of {part} in the release's `feature_packages`.
  std::string versions;
};

struct DebianRules {
  WeakenRules weaken;
  std::vector<CompiledFile> compiled;
  std::vector<ImportRename> renames;
  std::vector<PrebuiltFeatures> features;
  Strings feature_skip;  // Added to the release's `skip` when a feature is requested.
};

// How to make a CPU package from a GPU wheel.
struct CpuPartRules {
  std::string versions;  // The releases for which this works. Empty for none.
  Strings skip;          // Globs of the wheel's files that are not taken.
  Strings substitutes;   // Libraries of the dependencies that may define what a skipped library did.
  std::string stub_library;
  StringPairs stub_results;  // Globs of functions whose stubs return a number. Every other stub aborts.
};

struct WheelRules {
  std::string project;
  Strings pythons;
  std::vector<WheelPlatform> platforms;
  std::vector<CpuExclusion> cpu_exclusions;
  Strings gpu_files;
  std::string gpu_flags_file;     // The file of a GPU build that holds nvcc's architecture flags.
  std::string cuda_version_file;  // The file of a GPU build that states its release of CUDA.
  ExactCodeRule exact_code;
  // For a package that consists of the wheels which the paired package's wheel requires:
  Strings required;                       // Globs of their projects.
  std::map<std::string, Strings> beside;  // Further projects in the series of the main wheel, by that wheel's project.
  OldAbiMarker old_abi;
  Strings systems;  // The platforms on which the wheel holds libraries that a program can link.
  StringPairs take;
  StringPairs load;
  StringPairs needed;
  WeakenRules weaken;
  std::map<std::string, Strings> hide;  // For each glob of library files, the globs of the symbols to keep private.
  CpuPartRules cpu_part;
};

struct ToolkitRules {
  StringPairs take;
  StringPairs required_files;  // Globs that must match in the toolkit, each with the help to print if it does not.
};

struct SourceRules {
  Strings tools;
  Strings needs;
  CudaRange cuda;
  ToolRange accepts;
  Strings omit;
  Strings data;  // Files and folders of the data folders that are part of the source.
  Strings whole_archives;
  CheckoutRules checkout;
  CmakeJob job;
  std::optional<CmakeJob> host_job;
  bool host_only = false;
  bool has_sections = false;  // Each function and variable is compiled into a section of its own.
  StringMap environment;
  std::vector<Strings> generate;
  std::int64_t disk_mb = 0;
  std::int64_t job_memory_mb = 0;
  std::vector<CompileGroup> groups;
  StringMap headers;  // The content of the groups' headers and of the other headers in their folders, by path.
};

struct ProviderRecipe {
  // Each of these returns empty rules if the recipe is another provider's.
  const DebianRules& debian() const { return rules_or_empty<DebianRules>(); }
  const WheelRules& wheel() const { return rules_or_empty<WheelRules>(); }
  const ToolkitRules& toolkit() const { return rules_or_empty<ToolkitRules>(); }
  const SourceRules& source() const { return rules_or_empty<SourceRules>(); }

  Strings depends;
  std::vector<Release> releases;
  std::vector<RecipeFile> files;
  std::vector<Fix> fixes;
  StringPairs move;
  StringPairs links;
  Strings drop;
  Strings licenses;
  std::vector<ConditionalSettings> conditionals;
  std::vector<KnownDefect> known_defects;
  // apply_conditions() sets these four for one build:
  Strings suggests;  // Packages that are added to the SDK with this one, if they are available.
  std::vector<Archive> archives;
  Strings requested;  // The requested packages and features, with those that the recipe prefers.
  Strings cflags;     // The flags that a program needs to use the package.
  std::variant<std::monostate, DebianRules, WheelRules, ToolkitRules, SourceRules> rules;

 private:
  template <typename Rules>
  const Rules& rules_or_empty() const {
    static const Rules kEmpty{};
    const auto* found = std::get_if<Rules>(&rules);
    return found == nullptr ? kEmpty : *found;
  }
};

// Reads each provider's file that the recipe's folder has. The result is keyed by provider.
std::map<std::string, ProviderRecipe> load_provider_recipes(const fs::path& folder);

}  // namespace crosstorch
