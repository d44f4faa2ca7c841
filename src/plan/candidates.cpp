#include "plan/candidates.hpp"

#include <ranges>

#include "plan/local_candidates.hpp"
#include "plan/platforms.hpp"
#include "spec/version.hpp"

namespace crosstorch {
namespace {

Candidate refuse(std::string why) { return {std::nullopt, std::move(why)}; }

bool has_gpu_wheels(const Recipe& recipe) {
  return recipe.providers.contains(kWheel) && !recipe.providers.at(kWheel).wheel().gpu_files.empty();
}

bool can_run_nvcc(const ProviderRecipe& provider_recipe) {
  return std::ranges::any_of(provider_recipe.conditionals,
                             [](const ConditionalSettings& each) { return has(each.needs, kNvcc); });
}

// Keeps the recipe's order, but moves a release to the front if its `beside` names a package that is built from source.
std::vector<Release> in_order_of_preference(std::vector<Release> releases, const StringMap& built) {
  auto fitting = std::ranges::find_if(releases, [&](const Release& release) {
    return std::ranges::any_of(release.beside, [&](const auto& pair) {
      return built.contains(pair.first) && in_series(built.at(pair.first), pair.second);
    });
  });
  if (fitting != releases.end()) std::ranges::rotate(releases.begin(), fitting, fitting + 1);
  return releases;
}

// Whether the series is in the range. False if either is empty.
bool is_known_in(const std::string& series, const std::string& range) {
  return !series.empty() && !range.empty() && in_range(series, range);
}

}  // namespace

std::string served_versions(const ProviderRecipe& provider_recipe) {
  Strings versions;
  for (const auto& release : provider_recipe.releases) {
    if (!has(versions, release.version)) versions.push_back(release.version);
  }
  std::ranges::sort(versions, is_older);
  return join(versions, ", ");
}

CandidateFinder::CandidateFinder(const Request& request, const Target& target, const Catalog& catalog,
                                 const PlanFacts& facts)
    : request_(request),
      target_(target),
      catalog_(catalog),
      facts_(facts),
      selection_(request, catalog),
      distribution_(distribution_of(target, catalog)) {
  StringPairs floors = {
      {request.glibc, "--glibc is"},
      {facts.device_sysroot ? facts.device_sysroot->glibc : "", "the board's root has"},
      {target.glibc, "the target has"},
      {distribution_ ? distribution_->glibc : "", distribution_ ? distribution_->summary + " has" : ""},
      {facts.vendor ? facts.vendor->glibc : "", "the toolchain has"},
      {facts.toolkit ? facts.toolkit->newest_glibc : "", "nvcc reads no later one than"}};
  for (const auto& [glibc, origin] : floors) {
    if (glibc.empty() || !fits(glibc)) continue;
    floor_ = glibc;
    floor_origin_ = fmt::format("{} {}", origin, glibc);
  }
  for (const auto& recipe : catalog.recipes) {
    if (recipe.is_gpu && selection_.wants(recipe.name) == true) gpu_package_ = recipe.name;
  }
  if (wants_gpu() && !target.no_cuda.empty())
    throw bad_input(fmt::format("{} cannot use {}: {}", target.name, gpu_package_, target.no_cuda),
                    fmt::format("drop {} from --with", gpu_package_));
  if (!request.cuda_architectures.empty() && !wants_gpu())
    throw bad_input("--cuda-arch has no effect on an SDK for the CPU alone", "add --with cuda");
  if (facts.vendor && !fits(facts.vendor->glibc)) {
    throw bad_input(fmt::format("the toolchain's programs need glibc {}, and {}", facts.vendor->glibc, floor_origin_),
                    "use the toolchain that belongs to the board's system, or drop --toolchain");
  }
}

bool CandidateFinder::fits(const std::string& glibc) const { return floor_.empty() || !is_older(floor_, glibc); }

bool CandidateFinder::fits(const Base& base) const {
  return base.os == target_.os && fits(base.glibc) && fits_libstdcxx(base) && !has(base.lacks, target_.debian_arch);
}

bool CandidateFinder::fits_libstdcxx(const Base& base) const {
  if (distribution_ && is_older(distribution_->glibcxx, base.glibcxx)) return false;
  return !facts_.vendor || base.glibcxx.empty() || !is_older(facts_.vendor->glibcxx, base.glibcxx);
}

std::string CandidateFinder::users_base() const {
  if (facts_.vendor) return kVendorBase;
  return facts_.device_sysroot && facts_.device_sysroot->can_compile && fits(facts_.device_sysroot->glibc)
             ? kDeviceSysrootBase
             : "";
}

std::string CandidateFinder::required_base() const {
  if (!distribution_ || distribution_->base.empty() || !users_base().empty()) return "";
  const Base& base = catalog_.base(distribution_->base);
  if (fits(base)) return base.name;
  std::string why = has(base.lacks, target_.debian_arch)
                        ? "is not built for " + target_.debian_arch
                        : fmt::format("has glibc {}, and {}", base.glibc, floor_origin_);
  throw bad_input(fmt::format("{}, the base for {}, {}", base.name, distribution_->summary, why),
                  "name the system that the board runs with --os");
}

std::string CandidateFinder::locked_base(const std::string& name) const {
  std::string required = required_base();
  auto base = std::ranges::find(catalog_.bases, name, &Base::name);
  // Any other base follows from the settings alone.
  if (base == catalog_.bases.end() || base->source.suite.empty()) return required;
  if (fits(*base) && (required.empty() || required == name)) return name;
  throw bad_input(fmt::format("the settings do not allow the locked base {}", name));
}

const Base* CandidateFinder::oldest_base(const std::string& least_glibc) const {
  const Base* oldest = nullptr;
  for (const auto& base : catalog_.bases) {
    if (!fits(base) || is_older(base.glibc, least_glibc)) continue;
    if (oldest == nullptr || is_older(base.glibc, oldest->glibc)) oldest = &base;
  }
  return oldest;
}

Base CandidateFinder::base(const std::string& name) const {
  if (!target_.platform.uses_glibc) return system_base(target_, catalog_, facts_);
  if (name == kDeviceSysrootBase || (name.empty() && users_base() == kDeviceSysrootBase))
    return {.name = kDeviceSysrootBase,
            .glibc = facts_.device_sysroot->glibc,
            .runs_on = "the board's own system and later"};
  if (name == kVendorBase) return {.name = kVendorBase, .glibc = facts_.vendor->glibc};
  if (!name.empty()) return catalog_.base(name);
  auto usual = std::ranges::find_if(catalog_.bases, [&](const Base& base) { return base.is_default && fits(base); });
  if (usual != catalog_.bases.end()) return *usual;
  if (const Base* oldest = oldest_base("0")) return *oldest;
  if (facts_.vendor) return base(kVendorBase);
  throw bad_input(fmt::format("no base for {} has so old a glibc{}", target_.debian_arch,
                              floor_.empty() ? "" : ": " + floor_origin_),
                  kOlderGlibcHelp);
}

std::string CandidateFinder::omitted_switch(const Recipe& recipe) const {
  for (const auto& name : recipe.switches(target_.arch)) {
    if (!request_.wanted.contains(name) || request_.wanted.at(name)) continue;
    if (std::ranges::none_of(target_.cpu_features, [&](const std::string& each) { return each.starts_with(name); }))
      return name;
    throw bad_input(fmt::format("{} cannot be left out for {}, since all its code may use it", name, target_.name),
                    "name a target with a lower floor");
  }
  return "";
}

bool CandidateFinder::serves(const Recipe& recipe, const std::string& provider) const {
  if (!recipe.providers.contains(provider)) return false;
  if (provider == kDebian) return target_.platform.uses_glibc;
  return provider != kWheel || is_among(target_.os, recipe.providers.at(kWheel).wheel().systems);
}

Candidate CandidateFinder::candidate(const Recipe& recipe, const std::string& provider,
                                     const Constraints& constraints) const {
  if (provider == kPrefix && recipe.is_gpu)
    throw bad_input(fmt::format("--from {}=DIR does not name the toolkit", recipe.name),
                    "set CUDA_HOME to that folder");
  if (provider == kPrefix) return {prefix_candidate(recipe, request_, facts_, constraints)};
  if (!recipe.providers.contains(provider))
    return refuse(fmt::format("{} has no recipe for the provider '{}'", recipe.name, provider));
  if (!serves(recipe, provider))
    return refuse(fmt::format("{} from {} is not offered for {}", recipe.name, provider, target_.os));
  if (request_.is_static && provider != kSource)
    return refuse(fmt::format("{} from {} has no static libraries", recipe.name, provider));
  if (provider == kToolkit)
    return {Choice{&recipe, kToolkit, {.version = facts_.toolkit ? facts_.toolkit->version : ""}}};
  if (wants_gpu() && provider != kWheel && has_gpu_wheels(recipe) && !can_run_nvcc(recipe.providers.at(provider)))
    return refuse(fmt::format("{} from {} is not offered with {}", recipe.name, provider, gpu_package_));
  if (std::string name = omitted_switch(recipe); !name.empty() && provider != kSource)
    return refuse(fmt::format("{} from {} is not offered without {}", recipe.name, provider, name));
  if (constraints.debuggable && provider != kSource)
    return refuse(fmt::format("{} from {} has no debug information", recipe.name, provider));
  if (auto own = provider == kSource ? local_candidate(recipe, request_, facts_, constraints) : std::nullopt)
    return from_tree(*own, constraints);
  if (provider == kDebian && constraints.old_abi && recipe.passes_strings)
    return refuse(fmt::format("Debian's {} has the new std::string, and {} has the old one", recipe.name,
                              facts_.vendor && facts_.vendor->has_old_abi() ? "the toolchain" : "the wheel"));
  return provider == kWheel ? from_wheel(recipe, constraints) : from_releases(recipe, provider, constraints);
}

// Returns why a release cannot be used. Empty if it can.
std::string CandidateFinder::mismatch(const Release& release, const Constraints& constraints) const {
  if (facts_.vendor && !release.gcc.empty() && is_older(facts_.vendor->version, release.gcc))
    return fmt::format("needs GCC {}, and the toolchain is {}", release.gcc, facts_.vendor->version);
  if (release.base.empty()) return "";
  const Base& base = catalog_.base(release.base);
  if (!required_base().empty() && required_base() != base.name)
    return fmt::format("is built for {}, not for {}", base.name, distribution_->summary);
  if (!constraints.base.empty() && constraints.base != base.name)
    return fmt::format("is not served for the base {}, which the other prebuilt packages need", constraints.base);
  if (has(base.lacks, target_.debian_arch) || has(release.lacks, target_.debian_arch))
    return fmt::format("is not built for {}", target_.debian_arch);
  if (!fits(base.glibc)) return fmt::format("needs glibc {}, and {}", base.glibc, floor_origin_);
  if (fits_libstdcxx(base)) return "";
  if (!facts_.vendor) return fmt::format("needs GLIBCXX_{}, which {} lacks", base.glibcxx, distribution_->summary);
  return fmt::format("needs GLIBCXX_{}, and the toolchain's libstdc++ ends at {}", base.glibcxx,
                     facts_.vendor->glibcxx);
}

Candidate CandidateFinder::from_releases(const Recipe& recipe, const std::string& provider,
                                         const Constraints& constraints) const {
  const ProviderRecipe& provider_recipe = recipe.providers.at(provider);
  std::string refusal;
  std::vector<Release> releases = in_order_of_preference(provider_recipe.releases, constraints.built);
  if (constraints.latest)
    std::ranges::sort(releases,
                      [](const Release& left, const Release& right) { return is_older(right.version, left.version); });
  std::string series = constraints.series.empty() ? constraints.locked_version.value_or("") : constraints.series;
  for (const auto& release : releases) {
    if (!in_series(release.version, series)) continue;
    std::string why = mismatch(release, constraints);
    if (why.empty()) return {Choice{&recipe, provider, release}};
    if (refusal.empty())
      refusal = fmt::format("{} {} {} {}", provider == kDebian ? "Debian's" : "the source of", recipe.name,
                            release.version, why);
    if (constraints.series.empty() && constraints.default_only && !constraints.latest && !constraints.locked_version)
      break;
  }
  if (!refusal.empty()) return refuse(refusal);
  return refuse(fmt::format("{} {} is not served from {}, which has {}", recipe.name, series, provider,
                            served_versions(provider_recipe)));
}

Candidate CandidateFinder::from_tree(const Choice& choice, const Constraints& constraints) const {
  std::string why = mismatch(choice.release, constraints);
  if (why.empty()) return {choice};
  return refuse(fmt::format("the source of {} {} {}", choice.recipe->name, choice.release.version, why));
}

Candidate CandidateFinder::from_wheel(const Recipe& recipe, const Constraints& constraints) const {
  const WheelRules& rules = recipe.providers.at(kWheel).wheel();
  Choice choice{
      &recipe, kWheel, {.version = constraints.series}, {.project = rules.project, .series = constraints.series}};
  choice.pip.wants_gpu = wants_gpu() && has_gpu_wheels(recipe);
  choice.pip.latest = constraints.latest;
  if (!wants_gpu()) choice.pip.cpu_part_versions = rules.cpu_part.versions;
  if (wants_gpu() && !rules.gpu_flags_file.empty()) limit_to_gpu(choice.pip);
  if (facts_.own_wheels.contains(recipe.name)) return from_own_wheel(choice, constraints);
  if (constraints.paired_with != nullptr) return from_paired_wheel(choice, constraints);
  auto platform = std::ranges::find(rules.platforms, target_.triple, &WheelPlatform::triple);
  if (platform == rules.platforms.end())
    return refuse(fmt::format("{} has no wheel for {}", recipe.name, target_.triple));
  if (!constraints.series.empty() && !in_range(constraints.series, platform->versions))
    return refuse(fmt::format("{} {} has no wheel for {}", recipe.name, constraints.series, target_.triple));
  if (constraints.series.empty() && !platform->series.empty()) {
    Constraints usual = constraints;
    usual.series = series_of(constraints.locked_version.value_or(platform->series));
    return from_wheel(recipe, usual);
  }
  for (const auto& exclusion : rules.cpu_exclusions) {
    if (constraints.ignore_cpu_exclusions || !has(exclusion.cpus, target_.qemu_cpu)) continue;
    if (is_known_in(constraints.series, exclusion.versions))
      return refuse(fmt::format("the wheel of {} {} does not run on {}: {} (the nearest that do: {})", recipe.name,
                                constraints.series, target_.qemu_cpu, exclusion.why,
                                nearest_releases(rules, constraints.series)));
    if (constraints.series.empty()) choice.pip.avoid.push_back(exclusion.versions);
  }
  std::ranges::copy_if(platform->tags, std::back_inserter(choice.pip.tags),
                       [&](const auto& tag) { return fits(glibc_of_tag(tag)); });
  choice.pip.pythons = rules.pythons;
  choice.pip.gpu = platform->gpu;
  choice.pip.versions = platform->versions;
  if (std::string why = missing_cuda(); !why.empty()) return refuse(why);
  // The board's maker tags its wheels for no particular glibc, and builds every release of them for the GPU.
  if (wants_gpu() && !target_.gpu.empty() && !device_cuda().empty()) {
    choice.pip.tags.push_back(target_.os + "_" + target_.arch);
    choice.pip.gpu.clear();
  }
  return assign_base(choice, constraints);
}

// A GPU build must have code for the GPUs, and be made for a CUDA that the board can run.
void CandidateFinder::limit_to_gpu(PipQuery& query) const {
  query.architectures = gpus_of(request_, target_);
  if (!target_.gpu.empty() && !device_cuda().empty()) {
    query.cuda = split(device_cuda(), ".").front();
    query.cuda_origin = "the board's root";
  } else if (distribution_) {
    query.cuda = distribution_->cuda;
    query.cuda_origin = distribution_->summary;
  }
}

// Returns why no wheel can get its CUDA libraries. Empty if one can.
std::string CandidateFinder::missing_cuda() const {
  if (!wants_gpu() || !distribution_ || !distribution_->has_own_cuda || !device_cuda().empty()) return "";
  return fmt::format(
      "the CUDA libraries of pip's index do not run on {}: pass --sysroot DIR with a copy of the board's root, which "
      "has its own, and name the wheel that was built for it with --from PKG=FILE.whl",
      distribution_->summary);
}

// The recipe's platforms and exclusions describe the wheels of pip's index, so they do not apply.
Candidate CandidateFinder::from_own_wheel(Choice choice, const Constraints& constraints) const {
  const Recipe& recipe = *choice.recipe;
  const WheelRules& rules = recipe.providers.at(kWheel).wheel();
  const OwnWheel& own = facts_.own_wheels.at(recipe.name);
  Constraints named = constraints;
  named.series = choice.pip.series = choice.release.version = version_in(own.wheel.version);
  require_series(recipe, named.series, constraints, "--from");
  if (std::string why = missing_cuda(); !why.empty() && !names_glibc(own.wheel.file.name)) return refuse(why);
  if (!fits(own.glibc))
    return refuse(fmt::format("{} needs glibc {}, and {}", own.wheel.file.name, own.glibc, floor_origin_));
  choice.pip.own = own;
  // A package that follows this one asks pip with these.
  choice.pip.pythons = rules.pythons;
  if (auto platform = std::ranges::find(rules.platforms, target_.triple, &WheelPlatform::triple);
      platform != rules.platforms.end()) {
    std::ranges::copy_if(platform->tags, std::back_inserter(choice.pip.tags),
                         [&](const auto& tag) { return fits(glibc_of_tag(tag)); });
  }
  for (const auto& tag : platform_tags(own.wheel.file.name)) {
    if (!has(choice.pip.tags, tag)) choice.pip.tags.push_back(tag);
  }
  return assign_base(choice, named);
}

// The nearest older and newer series that no exclusion names for the target's CPU.
std::string CandidateFinder::nearest_releases(const WheelRules& rules, const std::string& series) const {
  constexpr int kFarthest = 10;
  Strings parts = split(series + ".0", ".");
  Strings nearest;
  for (int direction : {-1, 1}) {
    for (int minor = std::stoi(parts[1]) + direction, tries = 0; minor >= 0 && tries < kFarthest;
         minor += direction, ++tries) {
      std::string other = fmt::format("{}.{}", parts[0], minor);
      auto excludes = [&](const CpuExclusion& each) {
        return has(each.cpus, target_.qemu_cpu) && in_range(other, each.versions);
      };
      if (std::ranges::any_of(rules.cpu_exclusions, excludes)) continue;
      nearest.push_back(other);
      break;
    }
  }
  return join(nearest, " and ");
}

Candidate CandidateFinder::from_paired_wheel(Choice choice, const Constraints& constraints) const {
  const Choice& paired_with = *constraints.paired_with;
  choice.pip.tags = paired_with.pip.tags;
  choice.pip.pythons = paired_with.pip.pythons;
  choice.pip.paired_with = paired_with.pip.project;
  choice.pip.paired_version = paired_with.release.version;
  auto wheel = facts_.wheels.find(paired_with.recipe->name);
  if (wheel != facts_.wheels.end() && !choice.recipe->providers.at(kWheel).wheel().required.empty()) {
    choice.pip.required_by = wheel->second;
    choice.pip.arch = target_.arch;
    choice.pip.tags = every_tag(target_.arch, base(paired_with.release.base).glibc);
  }
  return assign_base(choice, constraints);
}

// The oldest glibc that the wheel can need, as far as it is known yet.
std::string CandidateFinder::glibc_for_wheel(const Choice& choice) const {
  if (choice.pip.own) return choice.pip.own->glibc;
  auto pinned = facts_.wheels.find(choice.recipe->name);
  return least_glibc(pinned == facts_.wheels.end() ? choice.pip.tags : platform_tags(pinned->second.file.name));
}

// Applies what is known about the pinned wheel, and chooses a base that is new enough for it.
Candidate CandidateFinder::assign_base(Choice choice, const Constraints& constraints) const {
  const std::string& name = choice.recipe->name;
  if (choice.pip.tags.empty())
    return refuse(fmt::format("the wheels of {} need a newer glibc: {}", name, floor_origin_));
  std::string needed = glibc_for_wheel(choice);
  std::string file = choice.pip.own ? choice.pip.own->wheel.file.name : "";
  choice.old_abi = is_known_in(constraints.series, choice.recipe->providers.at(kWheel).wheel().old_abi.versions);
  choice.is_gpu_wheel =
      is_known_in(constraints.series, choice.pip.gpu) && is_known_in(constraints.series, choice.pip.cpu_part_versions);
  if (auto wheel = facts_.wheels.find(name); wheel != facts_.wheels.end()) {
    choice.is_gpu_wheel = wheel->second.cpu_part;
    if (!choice.pip.own) choice.release.version = public_version(wheel->second.version);
    choice.old_abi = wheel->second.old_abi;
    if (!target_.gpu.empty()) file = wheel->second.file.name;
    if (constraints.paired_with == nullptr && constraints.old_abi && !choice.old_abi)
      return refuse(fmt::format("the wheel of {} has the new std::string, and the toolchain has the old one", name));
  }
  if (!target_.platform.uses_glibc) {
    choice.old_abi = false;
    return {choice};
  }
  choice.uses_device_libraries = !file.empty() && !names_glibc(file) && facts_.device_sysroot;
  const Base* oldest = choice.uses_device_libraries && !users_base().empty() ? nullptr : oldest_base(needed);
  choice.release.base = constraints.base;
  if (constraints.base.empty()) choice.release.base = oldest != nullptr ? oldest->name : users_base();
  if (!choice.release.base.empty() && !is_older(base(choice.release.base).glibc, needed)) return {choice};
  if (choice.pip.own) {
    return refuse(fmt::format("{} needs glibc {}, and no base that fits the other choices has it{}", file, needed,
                              floor_.empty() ? "" : ": " + floor_origin_));
  }
  return refuse(fmt::format("no base fits the wheel of {}{}", name, floor_.empty() ? "" : ": " + floor_origin_));
}

}  // namespace crosstorch
