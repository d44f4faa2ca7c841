#include "plan/follow_lock.hpp"

#include "os/hash.hpp"
#include "plan/keys.hpp"
#include "plan/platforms.hpp"

namespace crosstorch {
namespace {

// Hashes the settings that decide the base and the providers. A change to one of them makes a project choose anew. It
// covers no path, because a lock is shared between machines. Recorded choices are lost if the text changes.
std::string settings_hash(const Request& request, const Catalog& catalog) {
  Target target = catalog.target(request.target);
  Strings lines = {target.name, target.triple, request.provider, request.distribution, request.glibc, request.profile};
  if (names_target_file(request.target)) append(lines, {target.distribution, target.glibc});
  for (const auto& [name, provider] : request.providers) lines.push_back(fmt::format("from {} {}", name, provider));
  for (const auto& [name, version] : request.versions) lines.push_back(fmt::format("version {} {}", name, version));
  for (const auto& name : request.latest) lines.push_back("latest " + name);
  for (const auto& [name, source] : request.sources) lines.push_back("source " + name);
  for (const auto& [name, file] : request.wheels) lines.push_back("wheel " + name);
  for (const auto& [name, options] : request.options) lines.push_back("options " + name);
  for (const auto& [name, wanted] : request.wanted) {
    if (catalog.owner(name).providers.contains(kWheel)) lines.push_back(fmt::format("with {} {}", name, wanted));
  }
  lines.push_back(fmt::format("{} {} {} {} {} {}", request.python, request.is_static, request.is_slim,
                              request.is_for_bundle, request.sysroot.empty(), request.toolchain.empty()));
  return short_hash(join(lines, "\n"));
}

std::string selection_hash(const Request& request) {
  std::string text;
  for (const auto& [name, wanted] : request.wanted) text += fmt::format("{} {}\n", name, wanted);
  return short_hash(text);
}

LockedChoices choices_of(const Plan& plan) {
  LockedChoices choices{plan.base.name, plan.target.distribution};
  for (const auto& step : plan.steps) {
    if (step.is_package()) choices.packages[step.name] = {step.provider(), step.version};
  }
  return choices;
}

// A plan, and how much of it is pinned.
struct Trial {
  bool is_complete() const { return has_wheels && has_packages; }

  LockedChoices choices;
  bool has_wheels = true;
  bool has_packages = true;
};

class LockFollower {
 public:
  LockFollower(const Pins& pins, const Request& request, const Catalog& catalog, const PlanFacts& facts)
      : pins_(pins), request_(request), catalog_(catalog), facts_(facts) {}

  std::optional<LockedChoices> run() const {
    std::optional<Trial> usual = attempt(std::nullopt);
    auto recorded = pins_.choices.find(settings_hash(request_, catalog_));
    std::optional<LockedChoices> choices;
    if (recorded != pins_.choices.end()) {
      choices = for_selection(recorded->second);
    } else if (!usual || !usual->is_complete()) {
      choices = infer(usual);
    }
    std::optional<Trial> followed = choices ? attempt(choices) : std::nullopt;
    return followed && (!usual || usual->choices != followed->choices) ? choices : std::nullopt;
  }

 private:
  const Resolution* answer_for(const Step& step, const Plan& plan) const {
    auto [first, last] = pins_.answers.equal_range(lock_key(step, plan));
    std::string query = query_hash(step, plan);
    auto found = std::find_if(first, last, [&](const auto& entry) { return entry.second.query == query; });
    return found == last ? nullptr : &found->second;
  }

  // Plans with the pinned wheels. Returns none if the request is refused.
  std::optional<Trial> attempt(const std::optional<LockedChoices>& choices) const try {
    Request request = request_;
    request.from_lock = choices;
    PlanFacts facts = facts_;
    facts.wheels.clear();
    while (true) {
      Plan plan = make_plan(request, catalog_, facts);
      auto step = std::ranges::find_if(plan.steps, [&](const Step& each) {
        return each.kind == StepKind::kWheel && !facts.wheels.contains(each.name);
      });
      const Resolution* answer = step == plan.steps.end() ? nullptr : answer_for(*step, plan);
      if (answer != nullptr && answer->wheel) {
        facts.wheels[step->name] = *answer->wheel;
        continue;
      }
      auto is_pinned = [&](const Step& each) { return !each.asks_apt() || answer_for(each, plan) != nullptr; };
      return Trial{choices_of(plan), step == plan.steps.end(), std::ranges::all_of(plan.steps, is_pinned)};
    }
  } catch (const Error&) {
    return std::nullopt;
  }

  // A feature or a --without may have been the reason for a source build. If those settings
  // have changed, a source build is kept only for a package that decides the base.
  LockedChoices for_selection(LockedChoices choices) const {
    if (choices.selection == selection_hash(request_)) return choices;
    choices.allows_suggested = true;
    for (const auto& recipe : catalog_.recipes) {
      auto package = choices.packages.find(recipe.name);
      if (package == choices.packages.end() || recipe.providers.contains(kWheel)) continue;
      if (package->second.provider == kSource) choices.packages.erase(package);
    }
    return choices;
  }

  // Answers without recorded choices come from an earlier release or from the cache. Their keys tell the choices.
  std::optional<LockedChoices> infer(const std::optional<Trial>& usual) const {
    std::optional<LockedChoices> partial;
    for (const auto& choices : candidates()) {
      std::optional<Trial> trial = attempt(choices);
      if (!trial || !trial->has_wheels || !fits_settings(choices, trial->choices)) continue;
      if (pins_.is_cache && !(usual && has_same_core(usual->choices, trial->choices))) continue;
      if (trial->has_packages) return choices;
      if (!partial && pins_.choices.empty() && !pins_.is_cache) partial = choices;
    }
    return partial;
  }

  bool decides_base(const std::string& package) const { return catalog_.recipe(package).providers.contains(kWheel); }

  // False if the settings ask for other providers than the answers were pinned for. `planned` is what they gave.
  bool fits_settings(const LockedChoices& pinned, const LockedChoices& planned) const {
    bool needs_base = false;
    for (const auto& [name, package] : planned.packages) {
      std::string provider = pinned.packages.contains(name) ? pinned.packages.at(name).provider : kSource;
      if (decides_base(name) && package.provider != provider && package.provider != kPrefix) return false;
      needs_base |= package.provider == provider && provider != kSource;
    }
    return needs_base || catalog_.base(pinned.base).is_default;
  }

  // The cache also holds the answers of other projects, so it may not change the base or the packages that decide it.
  bool has_same_core(const LockedChoices& usual, const LockedChoices& other) const {
    return usual.base == other.base && std::ranges::all_of(usual.packages, [&](const auto& entry) {
             auto package = other.packages.find(entry.first);
             return !decides_base(entry.first) || (package != other.packages.end() && package->second == entry.second);
           });
  }

  // The bases that have answers and no recorded choices, the most recently resolved first.
  std::vector<LockedChoices> candidates() const {
    Target target = target_of(request_, catalog_);
    std::optional<Distribution> system = distribution_of(target, catalog_);
    std::multimap<std::string, const Base*, std::greater<>> by_time;
    for (const auto& base : catalog_.bases) {
      std::string time;
      for (const auto& [key, answer] : pins_.answers) {
        if (key.starts_with(key_prefix(base, target))) time = std::max(time, answer.time);
      }
      auto is_recorded = [&](const auto& entry) { return entry.second.base == base.name; };
      if (!time.empty() && std::ranges::none_of(pins_.choices, is_recorded)) by_time.emplace(time, &base);
    }
    std::vector<LockedChoices> all;
    for (const auto& [time, base] : by_time) {
      // The answers may be from before the target had a system, and a system changes the queries for wheels.
      if (system && system->base == base->name) add_candidates({base->name, system->name}, target, all);
      add_candidates({base->name}, target, all);
    }
    return all;
  }

  void add_candidates(LockedChoices choices, const Target& target, std::vector<LockedChoices>& all) const {
    for (bool prefers_wheels : {false, true}) {
      choices.packages = pinned_packages(catalog_.base(choices.base), target, prefers_wheels);
      for (const auto& each : {with_source_builds(choices), choices}) {
        if (std::ranges::find(all, each) == all.end()) all.push_back(each);
      }
    }
  }

  static std::string key_prefix(const Base& base, const Target& target) {
    return fmt::format("{}/{}/", base.source.suite, target.debian_arch);
  }

  std::map<std::string, LockedPackage> pinned_packages(const Base& base, const Target& target,
                                                       bool prefers_wheels) const {
    std::map<std::string, LockedPackage> packages;
    for (const auto& recipe : catalog_.recipes) {
      bool is_debian = pins_.answers.contains(key_prefix(base, target) + recipe.name);
      auto wheel = pins_.answers.find(fmt::format("{}/{}/{}", kWheel, target.triple, recipe.name));
      if (wheel != pins_.answers.end() && wheel->second.wheel && (prefers_wheels || !is_debian)) {
        packages[recipe.name] = {kWheel, wheel->second.wheel->version};
      } else if (is_debian) {
        packages[recipe.name] = {kDebian};
      }
    }
    return packages;
  }

  // A source build leaves no answer. A package with a requested feature and without an answer was such a build.
  LockedChoices with_source_builds(LockedChoices choices) const {
    for (const auto& [name, wanted] : request_.wanted) {
      const Recipe& owner = catalog_.owner(name);
      if (wanted && owner.name != name && !owner.providers.contains(kWheel))
        choices.packages.emplace(owner.name, LockedPackage{kSource});
    }
    return choices;
  }

  const Pins& pins_;
  const Request& request_;
  const Catalog& catalog_;
  const PlanFacts& facts_;
};

}  // namespace

std::optional<LockedChoices> choices_to_follow(const Pins& pins, const Request& request, const Catalog& catalog,
                                               const PlanFacts& facts) {
  if (pins.answers.empty() && pins.choices.empty()) return std::nullopt;
  return LockFollower(pins, request, catalog, facts).run();
}

RecordedChoices::value_type record_choices(const Plan& plan, const Request& request, const Catalog& catalog) {
  LockedChoices choices = choices_of(plan);
  choices.selection = selection_hash(request);
  return {settings_hash(request, catalog), choices};
}

}  // namespace crosstorch
