#include "plan/choice.hpp"

#include <ranges>

#include "plan/conditions.hpp"
#include "plan/local_candidates.hpp"
#include "spec/version.hpp"

namespace crosstorch {
namespace {

class Chooser {
 public:
  Chooser(const Request& request, const Target& target, const Catalog& catalog, const PlanFacts& facts)
      : request_(request),
        catalog_(catalog),
        finder_(request, target, catalog, facts),
        choices_{.old_abi = facts.vendor && facts.vendor->has_old_abi(),
                 .config = {.arch = target.arch,
                            .compiler = facts.vendor ? kGcc : kClang,
                            .lacks = facts.vendor ? facts.vendor->lacks : Strings{},
                            .with = selection_.names(true),
                            .without = selection_.names(false),
                            .is_static = request.is_static,
                            .os = target.os,
                            .has_platform_sdk = facts.platform_sdk.has_value()}} {}

  Choices run() {
    if (request_.from_lock) base_ = finder_.locked_base(request_.from_lock->base);
    for (const auto& recipe : catalog_.recipes) {
      if (is_root(recipe) && decides_base(recipe)) pick(recipe);
    }
    for (const auto& recipe : catalog_.recipes) {
      if (is_root(recipe)) add(recipe, "");
    }
    choices_.base = finder_.base(base_);
    add_suggested();
    check_named_packages();
    return choices_;
  }

 private:
  bool is_root(const Recipe& recipe) const {
    if (auto wanted = selection_.wants(recipe.name)) return *wanted;
    if (value_or(request_.providers, recipe.name) == kPrefix) return true;
    return recipe.is_default && (recipe.follows.empty() || is_root(catalog_.recipe(recipe.follows)));
  }

  // A package that is only a dependency keeps the release profile, so its layer is shared with the release SDK.
  std::string profile_of(const Recipe& recipe) const {
    return is_root(recipe) && recipe.providers.contains(kSource) ? request_.profile : kRelease;
  }

  // Whether the package is chosen first. Such a package decides the base and the string ABI for the others.
  bool decides_base(const Recipe& recipe) const {
    return recipe.follows.empty() && (recipe.providers.contains(kWheel) || request_.versions.contains(recipe.name));
  }

  // Null unless a lock has chosen the package.
  const LockedPackage* locked(const std::string& name) const {
    const auto& lock = request_.from_lock;
    return lock && lock->packages.contains(name) ? &lock->packages.at(name) : nullptr;
  }

  bool lacks_platform(const Recipe& recipe, const std::string& provider) const {
    return recipe.providers.contains(provider) && !finder_.serves(recipe, provider);
  }

  // The provider of a package for which the request names none.
  std::string usual_provider(const Recipe& recipe, const Choice* paired_with) const {
    if (request_.sources.contains(recipe.name)) return kSource;
    if (paired_with != nullptr && paired_with->uses_device_libraries && recipe.providers.contains(kToolkit) &&
        !finder_.device_cuda().empty())
      return kToolkit;
    if (paired_with != nullptr)
      return paired_with->provider == kPrefix || lacks_platform(recipe, paired_with->provider) ? kSource
                                                                                               : paired_with->provider;
    if (recipe.providers.contains(request_.provider)) return request_.provider;
    return request_.provider == kDebian ? kDebian : kPrebuilt;
  }

  // A feature that another package's source build needs, or whose package gets CMake options, is built from source.
  bool may_be_prebuilt(const Recipe& recipe, const Feature& feature) const {
    return request_.wanted.contains(feature.name) && !request_.options.contains(recipe.name) &&
           recipe.providers.contains(kDebian) && prebuilt_parts(recipe.providers.at(kDebian), feature.name, "");
  }

  // The providers to try, best first. A package that decides the base is built from source only on request, because
  // that may take hours.
  Strings providers_for(const Recipe& recipe, const Choice* paired_with) const {
    std::string provider = value_or(request_.providers, recipe.name, usual_provider(recipe, paired_with));
    if (provider == kPrebuilt && paired_with != nullptr) provider = usual_provider(recipe, paired_with);
    bool is_in_toolkit = recipe.providers.contains(kToolkit) && (provider == kSource || recipe.providers.size() == 1);
    if (is_in_toolkit && provider != kPrefix) return {kToolkit};
    if (provider != kPrebuilt) return {provider};
    bool must_build = request_.is_static || request_.is_slim || !finder_.omitted_switch(recipe).empty() ||
                      profile_of(recipe) != kRelease ||
                      std::ranges::any_of(selection_.features_of(recipe), [&](const Feature& each) {
                        return each.builds || (!decides_base(recipe) && !may_be_prebuilt(recipe, each));
                      });
    if (must_build && recipe.providers.contains(kSource)) return {kSource};
    if (locked(recipe.name) != nullptr && !has(request_.latest, recipe.name)) return {locked(recipe.name)->provider};
    // Wheels appear on the day of a release, so no other provider has a newer one.
    Strings order = has(request_.latest, recipe.name) ? Strings{kWheel, kDebian} : Strings{kDebian, kWheel};
    std::erase_if(order, [&](const std::string& name) { return !finder_.serves(recipe, name); });
    if (order.empty() || (!decides_base(recipe) && recipe.providers.contains(kSource))) order.emplace_back(kSource);
    return order;
  }

  // The most specific entry of `pairs` is used. Without one, a wheel is paired by its own requirements. Debian builds
  // the packages of a suite together, so upstream's pairs do not apply to it.
  static std::string paired_series(const Recipe& recipe, const Choice& paired_with, const std::string& provider) {
    if (provider == kDebian || provider == kToolkit) return "";
    for (const auto& [theirs, ours] : std::views::reverse(recipe.pairs)) {
      if (in_series(paired_with.release.version, theirs)) return ours;
    }
    if (provider == kWheel || provider == kPrefix) return "";
    throw bad_input(
        fmt::format("no {} is known to pair with {} {}", recipe.name, recipe.follows, paired_with.release.version),
        "pass --without " + recipe.name);
  }

  Constraints constraints_for(const Recipe& recipe, const std::string& provider, const Choice* paired_with) const {
    if (paired_with != nullptr && has({kDebian, kWheel}, provider) && provider != paired_with->provider) {
      throw bad_input(fmt::format("{} from {} does not share the ABI of {} from {}", recipe.name, provider,
                                  recipe.follows, paired_with->provider),
                      fmt::format("drop --from {}=...", recipe.name));
    }
    bool named = value_or(request_.providers, recipe.name, request_.provider) == provider;
    const LockedPackage* package = locked(recipe.name);
    bool is_locked = package != nullptr && package->provider == provider && !request_.sources.contains(recipe.name) &&
                     !has(request_.latest, recipe.name);
    return {.series = paired_with != nullptr ? paired_series(recipe, *paired_with, provider)
                                             : value_or(request_.versions, recipe.name),
            .base = base_,
            .old_abi = choices_.old_abi,
            .default_only = decides_base(recipe),
            .ignore_cpu_exclusions = named && request_.versions.contains(recipe.name),
            .debuggable = profile_of(recipe) != kRelease,
            .paired_with = paired_with,
            .built = built_,
            .latest = has(request_.latest, recipe.name),
            .locked_version = is_locked ? std::optional(package->version) : std::nullopt};
  }

  const Choice& pick(const Recipe& recipe) {
    if (picked_.contains(recipe.name)) return picked_.at(recipe.name);
    if (!is_among(choices_.config.os, recipe.systems)) {
      throw wrong_platform(recipe.name, recipe.systems, "the target", choices_.config.os);
    }
    const Choice* paired_with = recipe.follows.empty() ? nullptr : &picked_.at(catalog_.recipe(recipe.follows).name);
    Strings providers = providers_for(recipe, paired_with);
    Strings refusals;
    for (const auto& provider : providers) {
      Candidate candidate = finder_.candidate(recipe, provider, constraints_for(recipe, provider, paired_with));
      if (candidate.choice) return accept(*candidate.choice, refusals, providers.size() > 1 && decides_base(recipe));
      refusals.push_back(candidate.refusal);
    }
    throw NoCandidate(recipe, refusals);
  }

  void apply_recipe_conditions(Choice& choice) const {
    bool has_own_source = choice.provider == kSource && choice.tree;
    ProviderRecipe whole = choice.provider == kPrefix ? ProviderRecipe{} : choice.recipe->providers.at(choice.provider);
    choice.features = selection_.features_of(*choice.recipe);
    choice.profile = profile_of(*choice.recipe);
    choice.has_submodules = has_own_source && !whole.source().checkout.submodules.empty() &&
                            why_submodules_unused(choice, request_).empty();
    BuildConfig config = choices_.config;
    config.version = choice.release.version;
    config.has_submodules = choice.has_submodules;
    config.is_gpu_wheel = choice.is_gpu_wheel;
    choice.provider_recipe = apply_conditions(whole, choice.release, config);
    if (has_own_source) use_submodules(choice);
  }

  static std::string default_reason(const Choice& choice) {
    return choice.provider == kWheel ? "wheels have the newest releases"
                                     : choice.release.base + " has it, and fits the CPU and the glibc";
  }

  const Choice& accept(Choice choice, Strings refusals, bool had_alternatives) {
    apply_recipe_conditions(choice);
    selection_.require_features(choice, choices_.config);
    if (choice.provider == kSource) built_[choice.recipe->name] = choice.release.version;
    if (choice.provider == kSource && choice.tree) append(choices_.reasons, notes_on_checkout(choice, request_));
    if (request_.provider == kSource && choice.provider == kDebian && !choice.recipe->providers.contains(kSource))
      refusals.emplace_back("it has no source recipe");
    if (!choice.release.base.empty()) base_ = choice.release.base;
    choices_.old_abi |= choice.old_abi;
    std::string subject = trim(choice.recipe->name + " " + choice.release.version);
    std::string why = refusals.empty() ? default_reason(choice) : join(refusals, "; ");
    if (had_alternatives || !refusals.empty())
      choices_.reasons.push_back(fmt::format("{} comes from {}: {}", subject, choice.provider, why));
    if (choice.uses_device_libraries && !choice.is_gpu_wheel)
      choices_.reasons.push_back(subject + " gets the libraries that its wheel lacks from the board's root");
    if (choice.is_gpu_wheel)
      choices_.reasons.push_back(subject + " is the CPU part of a GPU wheel; none of NVIDIA's libraries is used");
    return picked_[choice.recipe->name] = choice;
  }

  const Choice* find(const std::string& name) const {
    auto found = std::ranges::find_if(choices_.packages, [&](const Choice& each) { return each.recipe->name == name; });
    return found == choices_.packages.end() ? nullptr : &*found;
  }

  void add(const Recipe& recipe, const std::string& needed_by) {
    if (find(recipe.name) != nullptr) return;
    if (has(path_, recipe.name))
      throw bad_input("recipes depend on each other: " + join(path_, " -> ") + " -> " + recipe.name);
    if (selection_.wants(recipe.name) == false) {
      throw bad_input(fmt::format("{} needs {}, which is left out", needed_by, recipe.name),
                      fmt::format("drop {} from --without, or add {} to it", recipe.name, needed_by));
    }
    path_.push_back(recipe.name);
    if (!recipe.follows.empty()) add(catalog_.recipe(recipe.follows), recipe.name);
    const Choice& choice = pick(recipe);
    if (choice.provider_recipe.source().host_only)
      throw bad_input(fmt::format("{} is a tool for the build machine, not a part of an SDK", recipe.name));
    for (const auto& name : choice.provider_recipe.depends) add(catalog_.recipe(name), recipe.name);
    path_.pop_back();
    choices_.packages.push_back(choice);
  }

  // A lock that has the packages which suggest this one, and lacks it, has decided against it.
  bool is_left_out_by_lock(const std::string& name) const {
    return locked(name) == nullptr && request_.from_lock && !request_.from_lock->allows_suggested &&
           std::ranges::all_of(choices_.packages, [&](const Choice& choice) {
             return !has(choice.provider_recipe.suggests, name) || locked(choice.recipe->name) != nullptr;
           });
  }

  // A suggested package is added only if Debian has it for the base that the other packages have chosen.
  void add_suggested() {
    Strings names;
    for (const auto& choice : choices_.packages) append(names, choice.provider_recipe.suggests);
    base_ = choices_.base.name;
    for (const auto& name : names) {
      const Recipe& recipe = catalog_.recipe(name);
      if (selection_.wants(name) == false || find(name) != nullptr || find(recipe.replaced_by) != nullptr) continue;
      if (is_left_out_by_lock(name)) continue;
      if (finder_.candidate(recipe, kDebian, constraints_for(recipe, kDebian, nullptr)).choice) add(recipe, "");
    }
  }

  void require_in_sdk(const std::string& name, std::string_view flag, bool needs_source) const {
    const Choice* choice = find(catalog_.recipe(name).name);
    if (choice == nullptr) {
      throw bad_input(fmt::format("{} names {}, which is not in this SDK", flag, name), "add it with --with " + name);
    }
    if (needs_source && choice->provider != kSource) {
      throw bad_input(fmt::format("{} has no effect on {}, which comes prebuilt", flag, name),
                      fmt::format("pass --from {}=source", name));
    }
  }

  void check_named_packages() const {
    for (const auto& [name, provider] : request_.providers) require_in_sdk(name, "--from", false);
    for (const auto& [name, version] : request_.versions) require_in_sdk(name, "--" + name, false);
    for (const auto& name : request_.latest) require_in_sdk(name, "--" + name, false);
    for (const auto& [name, source] : request_.sources) require_in_sdk(name, "--source", true);
    for (const auto& [name, options] : request_.options) require_in_sdk(name, "-D", true);
  }

  const Request& request_;
  const Catalog& catalog_;
  CandidateFinder finder_;
  const FeatureSelection& selection_ = finder_.selection();
  StringMap built_;
  std::map<std::string, Choice> picked_;
  std::string base_ = finder_.required_base();
  Choices choices_;
  Strings path_;
};

}  // namespace

Choices choose(const Request& request, const Target& target, const Catalog& catalog, const PlanFacts& facts) {
  return Chooser(request, target, catalog, facts).run();
}

}  // namespace crosstorch
