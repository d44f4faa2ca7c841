// Finds the release of a package that a provider can supply, given the target, the glibc floor and the earlier choices.
// Pure.
#pragma once

#include <optional>
#include <vector>

#include "plan/facts.hpp"
#include "plan/feature_selection.hpp"
#include "spec/catalog.hpp"
#include "spec/request.hpp"
#include "spec/wheel_tags.hpp"

namespace crosstorch {

// The names of the base that is a device's own root, and of the base that is only a vendor's runtimes.
inline constexpr const char* kDeviceSysrootBase = "sysroot";
inline constexpr const char* kVendorBase = "toolchain";
inline constexpr const char* kOlderGlibcHelp =
    "pass --from source --sysroot DIR with a copy of the board's root that has g++ installed; or build for a newer "
    "glibc, as with --os bullseye, and ship the program with crosstorch bundle, which brings its own";

// What a wheel step asks pip for.
struct PipQuery {
  std::string project;
  std::string series;  // Empty for the newest.
  Strings tags;
  Strings pythons;
  std::string gpu;  // The releases whose wheel is a GPU build unless it is labelled +cpu.
  Strings avoid;    // Ranges of releases that do not run on the target's CPU.
  // The project and release that the wheel's own requirements must accept.
  std::string paired_with;
  std::string paired_version;
  bool wants_gpu = false;
  Strings architectures;  // The compute capabilities that a GPU build must have code for.
  // The paired package's wheel, if this package consists of that wheel's requirements.
  std::optional<WheelFile> required_by;
  std::string arch;     // The architecture for which those requirements are read.
  std::string help;     // What to do if there is no such wheel.
  bool latest = false;  // The newest release is wanted, even if an older one has a CPU wheel and it has not.
  // The releases whose GPU wheel may be used for its CPU part. Empty for none.
  std::string cpu_part_versions;
  std::string versions;         // The releases that the recipe can use. Empty for all.
  std::string cuda;             // The releases of CUDA that a GPU build may be made for. Empty for all.
  std::string cuda_origin;      // What limits them, as in "JetPack 6".
  std::optional<OwnWheel> own;  // If it is set, pip is not asked.
};

struct Choice {
  const Recipe* recipe = nullptr;
  std::string provider;
  Release release;  // Its `base` names the base that it needs, if any.
  PipQuery pip;
  bool old_abi = false;
  // Set if the source is not the recipe's archive. Its path is empty until it has been cloned.
  std::optional<TreeFacts> tree;
  GitSource git;
  bool is_gpu_wheel = false;           // It is the CPU part of a GPU wheel.
  bool uses_device_libraries = false;  // It is a wheel for the board's system, and loads libraries of --sysroot.
  // These are set when the choice is accepted:
  ProviderRecipe provider_recipe;  // With its conditions applied to this build.
  std::vector<Feature> features;
  bool has_submodules = false;
  std::string profile = kRelease;
};

// Either a choice, or the reason why there is none.
struct Candidate {
  std::optional<Choice> choice;
  std::string refusal;
};

// What a candidate must satisfy.
struct Constraints {
  std::string series;
  std::string base;                     // Empty until a package has decided the base.
  bool old_abi = false;                 // An earlier choice uses libstdc++'s old std::string.
  bool default_only = false;            // If no series is given, only the provider's default release is accepted.
  bool ignore_cpu_exclusions = false;   // Accepts a wheel that is known not to run on the CPU.
  bool debuggable = false;              // The package is wanted with debug information.
  const Choice* paired_with = nullptr;  // The package that this one follows.
  StringMap built;                      // The versions of the packages that are known to come from source.
  bool latest = false;
  std::optional<std::string> locked_version;  // It replaces the provider's default release. Empty for any release.
};

class CandidateFinder {
 public:
  CandidateFinder(const Request& request, const Target& target, const Catalog& catalog, const PlanFacts& facts);

  const FeatureSelection& selection() const { return selection_; }
  // Whether that provider has the package for the target's system, in any release.
  bool serves(const Recipe& recipe, const std::string& provider) const;
  Candidate candidate(const Recipe& recipe, const std::string& provider, const Constraints& constraints) const;
  // Returns the base of that name. For an empty name, returns the base for a build entirely from source.
  Base base(const std::string& name) const;
  // Returns a name from --without that only a source build of this package can leave out. Empty if there is none.
  std::string omitted_switch(const Recipe& recipe) const;
  // The base that the board's system requires. Empty if the packages may decide it.
  std::string required_base() const;
  // The base to start from if a lock has chosen this one. Throws if the settings do not allow it.
  std::string locked_base(const std::string& name) const;
  // The release of CUDA in the board's root. Empty if there is none.
  std::string device_cuda() const { return facts_.device_sysroot ? facts_.device_sysroot->cuda : ""; }
  bool wants_gpu() const { return !gpu_package_.empty(); }

 private:
  bool fits(const std::string& glibc) const;
  bool fits(const Base& base) const;
  bool fits_libstdcxx(const Base& base) const;
  // The name of the base that --toolchain or --sysroot supplies. Empty if neither supplies a usable one.
  std::string users_base() const;
  const Base* oldest_base(const std::string& least_glibc) const;
  std::string mismatch(const Release& release, const Constraints& constraints) const;
  Candidate from_releases(const Recipe& recipe, const std::string& provider, const Constraints& constraints) const;
  Candidate from_tree(const Choice& choice, const Constraints& constraints) const;
  Candidate from_wheel(const Recipe& recipe, const Constraints& constraints) const;
  std::string nearest_releases(const WheelRules& rules, const std::string& series) const;
  Candidate from_own_wheel(Choice choice, const Constraints& constraints) const;
  void limit_to_gpu(PipQuery& query) const;
  std::string missing_cuda() const;
  std::string glibc_for_wheel(const Choice& choice) const;
  Candidate from_paired_wheel(Choice choice, const Constraints& constraints) const;
  Candidate assign_base(Choice choice, const Constraints& constraints) const;

  const Request& request_;
  const Target& target_;
  const Catalog& catalog_;
  const PlanFacts& facts_;
  FeatureSelection selection_;
  std::optional<Distribution> distribution_;
  std::string gpu_package_;   // The requested package that selects GPU builds, if any.
  std::string floor_;         // The newest glibc that a program may need; empty for any.
  std::string floor_origin_;  // Where the floor comes from, as in "--glibc is 2.31".
};

// The versions of the recipe's releases, oldest first.
std::string served_versions(const ProviderRecipe& provider_recipe);

}  // namespace crosstorch
