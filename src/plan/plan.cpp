#include "plan/plan.hpp"

#include <set>

#include "plan/advice.hpp"
#include "plan/conditions.hpp"
#include "plan/cuda_checks.hpp"
#include "plan/platforms.hpp"
#include "plan/slim_checks.hpp"
#include "spec/version.hpp"

namespace crosstorch {
namespace {

constexpr const char* kBaseStep = "base";
constexpr const char* kOldAbiFlag = "-D_GLIBCXX_USE_CXX11_ABI=0";

// A name that ends in :ARCHITECTURE is kept only for that architecture.
Strings packages_for(const Strings& spellings, const Target& target) {
  Strings names;
  for (const auto& spelling : spellings) {
    Strings parts = split(spelling, ":");
    if (parts.size() == 1 || (parts.size() == 2 && parts[1] == target.debian_arch)) names.push_back(parts[0]);
  }
  return names;
}

Step step_for(const Choice& choice, StepKind kind) {
  return {.name = choice.recipe->name,
          .kind = kind,
          .version = choice.release.version,
          .license = choice.recipe->license,
          .recipe = choice.provider_recipe,
          .features = choice.features,
          .vendored = choice.recipe->vendored,
          .local = {choice.tree ? choice.tree->path : fs::path()},
          .is_gpu_wheel = choice.is_gpu_wheel,
          .git = choice.git,
          .pip = choice.pip};
}

// --python is the version of the package that is the interpreter.
Request with_python_version(Request request, const Catalog& catalog) {
  for (const auto& recipe : catalog.recipes) {
    if (recipe.is_interpreter && !request.python.empty()) request.versions[recipe.name] = request.python;
  }
  return request;
}

void add_feature_packages(const Choice& choice, AptQuery& query) {
  for (const auto& feature : choice.features) {
    for (const auto& part :
         prebuilt_parts(choice.provider_recipe, feature.name, choice.release.version).value_or(Strings{})) {
      Strings packages = expand(choice.release.feature_packages, {{"part", part}});
      if (packages.empty() || has(query.whole, packages.front())) continue;
      append(query.whole, packages);
      query.load.push_back(packages.front());
    }
  }
  if (!choice.features.empty()) append(query.present, choice.provider_recipe.debian().feature_skip);
}

class Planner {
 public:
  Planner(const Request& request, const Catalog& catalog, const PlanFacts& facts)
      : request_(request),
        catalog_(catalog),
        facts_(facts),
        plan_{.target = target_of(request, catalog)},
        choices_(choose_or_advise(request, plan_.target, catalog, facts)) {}

  Plan run() {
    if (request_.is_slim) check_slim(request_, choices_);
    plan_.base = choices_.base;
    plan_.is_static = request_.is_static;
    plan_.is_slim = request_.is_slim;
    plan_.profile = request_.profile;
    if (plan_.is_static) {
      append(plan_.base.packages, plan_.base.static_packages);
      append(plan_.base.extras, plan_.base.static_packages);
    }
    plan_.base.packages = packages_for(plan_.base.packages, plan_.target);
    plan_.reasons = choices_.reasons;
    note_distribution();
    add_base();
    fit_target_to_packages();
    std::set<std::string> all;
    for (const auto& choice : choices_.packages) {
      Step step = package_step(choice);
      plan_.steps.push_back(step);
      all.insert(step.name);
      append(plan_.from_device, choice.recipe->from_device);
      if (choice.recipe->is_interpreter) plan_.python = step.version;
    }
    plan_.sysroot = merge_order(all);
    if (!request_.apt.empty()) add_apt_step();
    for (auto& step : plan_.steps) {
      if (step.asks_apt()) step.apt.sources.insert(step.apt.sources.begin(), plan_.base.source);
    }
    return plan_;
  }

 private:
  const Choice* find(const std::string& name) const {
    auto found = std::ranges::find_if(choices_.packages, [&](const Choice& each) { return each.recipe->name == name; });
    return found == choices_.packages.end() ? nullptr : &*found;
  }

  std::set<std::string> all_dependencies(const Choice& choice) const {
    std::set<std::string> names;
    for (const auto& spelling : choice.provider_recipe.depends) {
      const std::string& name = catalog_.recipe(spelling).name;
      names.insert(name);
      names.merge(all_dependencies(*find(name)));
    }
    return names;
  }

  // Later layers override earlier ones. A package's own files must override a copy that another package loads, and
  // layers built from source come last.
  Strings merge_order(const std::set<std::string>& names) const {
    Strings order(names.begin(), names.end());
    std::ranges::sort(order, {}, [&](const std::string& name) {
      return std::tuple(has({kSource, kPrefix}, find(name)->provider), find(name)->release.load.empty(), name);
    });
    order.insert(order.begin(), base_steps_.begin(), base_steps_.end());
    return order;
  }

  void note_distribution() {
    const auto& system = plan_.distribution = distribution_of(plan_.target, catalog_);
    if (!system || system->base != plan_.base.name) return;
    if (has(system->other_cxx_abi, plan_.target.arch)) {
      plan_.reasons.push_back(fmt::format(
          "the C++ libraries of {} for {} have another ABI than {}, on which the SDK is built. Ship a program with "
          "crosstorch bundle; to link the board's own C++ libraries, pass --from source --sysroot DIR",
          system->summary, plan_.target.arch, system->base));
    }
    if (system->has_own_base) return;
    plan_.reasons.push_back(
        fmt::format("the archive of {0} is not used: the SDK is built on {1}, the newest base that is no newer. A "
                    "program can use the "
                    "glibc and libstdc++ of {0}, and needs crosstorch bundle for the other libraries",
                    system->summary, system->base));
  }

  // The packages of --apt are the last layer. No source step builds against it, so changing them rebuilds nothing.
  void add_apt_step() {
    if (plan_.base.source.suite.empty()) {
      throw bad_input(fmt::format("--apt needs a Debian base, and this SDK is built on the {}", plan_.base.name),
                      "drop --sysroot or --toolchain, and name the board's system with --os");
    }
    Step step{.name = "apt",
              .kind = StepKind::kAptPackages,
              .version = plan_.base.name,
              .recipe = {.drop = catalog_.apt.drop},
              .apt = {.load = request_.apt, .present = catalog_.apt.skip, .takes_dependencies = true},
              .sysroot = plan_.sysroot};
    if (plan_.distribution) step.apt.sources = plan_.distribution->sources;
    append(step.apt.present, plan_.base.packages);
    for (const auto& each : plan_.steps) append(step.apt.present, each.apt.whole);
    std::erase_if(step.apt.present, [&](const std::string& name) { return has(request_.apt, name); });
    plan_.apt = request_.apt;
    plan_.steps.push_back(step);
    plan_.sysroot.push_back(step.name);
  }

  void add_base() {
    if (!plan_.target.platform.uses_glibc) {
      add_system_base();
    } else {
      vendor_ ? add_vendor_base() : plan_.steps.push_back(base_step());
    }
    for (auto& step : plan_.steps) {
      step.is_base = true;
      base_steps_.push_back(step.name);
    }
  }

  // Adds to the target the flags and the minimum system version that the chosen packages require of all code.
  void fit_target_to_packages() {
    Target& target = plan_.target;
    if (choices_.old_abi) target.cpu_flags.emplace_back(kOldAbiFlag);
    for (const auto& choice : choices_.packages) {
      for (const auto& feature : choice.recipe->features) {
        if (choice.provider == kSource && has(choice.provider_recipe.requested, feature.name))
          append(target.link_flags, feature.link_flags);
      }
      auto wheel = facts_.wheels.find(choice.recipe->name);
      if (wheel != facts_.wheels.end())
        target.os_version = std::max(target.os_version, os_version_of(wheel->second, target.platform), is_older);
    }
    plan_.base.runs_on = expand(plan_.base.runs_on, {{"os_version", target.os_version}});
  }

  // The recipes that make up a base are planned with a default request, so the user's flags do not change them.
  void add_system_base() {
    if (const auto& platform_sdk = facts_.platform_sdk) {
      plan_.steps.push_back(
          {.name = plan_.base.name, .kind = StepKind::kPlatformSdk, .version = platform_sdk->version});
      plan_.from_device = platform_sdk->libraries;
    }
    Request plain;
    CandidateFinder finder(plain, plan_.target, catalog_, facts_);
    for (const auto& [name, series] : plan_.base.recipes) {
      const Recipe& recipe = catalog_.recipe(name);
      const char* provider = recipe.providers.contains(kWheel) ? kWheel : kSource;
      Candidate candidate = finder.candidate(recipe, provider, {.series = series});
      if (!candidate.choice) throw bad_input(candidate.refusal);
      Choice& choice = *candidate.choice;
      choice.provider_recipe = apply_conditions(recipe.providers.at(provider), choice.release, {.os = plan_.target.os});
      choice.pip.help = "pass --sysroot DIR with Apple's SDK";
      plan_.steps.push_back(step_for(choice, choice.provider == kWheel ? StepKind::kWheel : StepKind::kSource));
    }
  }

  Step base_step() const {
    if (plan_.base.name == kDeviceSysrootBase) {
      return {.name = kBaseStep,
              .kind = StepKind::kDeviceSysroot,
              .version = kDeviceSysrootBase,
              .local = {request_.sysroot}};
    }
    return {.name = kBaseStep,
            .version = plan_.base.name,
            .recipe = {.drop = plan_.base.drop},
            .apt = {.whole = plan_.base.packages}};
  }

  // Debian's packages, and code from Debian's gfortran, load GCC runtimes that the vendor's toolchain may not have.
  void add_vendor_base() {
    if (plan_.target.gcc_flags.empty() && !plan_.target.cpu_flags.empty()) {
      plan_.reasons.push_back(
          fmt::format("{} has no gcc_flags, so the toolchain compiles for its own default CPU", plan_.target.name));
    }
    plan_.reasons.push_back(fmt::format("the toolchain is GCC {} with glibc {}{}", vendor_->version, vendor_->glibc,
                                        vendor_->lacks.empty() ? "" : ", and lacks " + join(vendor_->lacks, ", ")));
    plan_.target.cpu_flags = plan_.target.gcc_flags;
    plan_.base.glibc = vendor_->glibc;
    plan_.base.runs_on = "the toolchain's own system and later";
    bool wants_extras = false;
    for (const auto& choice : choices_.packages) {
      bool uses_debians_fortran =
          has(choice.provider_recipe.source().needs, "fortran") && has(vendor_->lacks, "fortran");
      if (uses_debians_fortran && plan_.base.name == kVendorBase) {
        throw bad_input(
            fmt::format("{} needs Fortran: the toolchain has no gfortran, and is too old for Debian's",
                        choice.recipe->name),
            "add the vendor's gfortran, or drop --toolchain and pass --sysroot DIR with a copy of the board's root");
      }
      wants_extras |= uses_debians_fortran || choice.provider == kDebian;
    }
    if (wants_extras && !plan_.base.extras.empty()) {
      plan_.steps.push_back(base_step());
      plan_.steps.back().apt.whole = packages_for(plan_.base.extras, plan_.target);
    }
    plan_.steps.push_back({.name = kVendorBase, .kind = StepKind::kVendorGcc, .version = vendor_->version});
  }

  Step package_step(const Choice& choice) {
    if (choice.provider == kSource) return source_step(choice);
    if (choice.provider == kDebian) return debian_step(choice);
    if (choice.provider == kToolkit) return step_for(choice, StepKind::kToolkit);
    Step step = step_for(choice, choice.provider == kWheel ? StepKind::kWheel : StepKind::kPrefix);
    // Which symbols need stubs depends on what the dependencies define.
    if (step.is_gpu_wheel) step.sysroot = merge_order(all_dependencies(choice));
    if (choice.uses_device_libraries && !step.is_gpu_wheel) {
      step.local = {request_.sysroot};
      step.sysroot = merge_order(all_dependencies(choice));
    }
    return step;
  }

  Step debian_step(const Choice& choice) const {
    Step step = step_for(choice, StepKind::kDebian);
    step.apt = {choice.release.packages, choice.release.load, plan_.base.packages};
    append(step.apt.present, choice.release.skip);
    add_feature_packages(choice, step.apt);
    for (const auto& name : all_dependencies(choice)) append(step.apt.present, find(name)->release.packages);
    std::erase_if(step.apt.present, [&](const std::string& name) { return has(step.apt.load, name); });
    return step;
  }

  Step source_step(const Choice& choice) {
    const std::string& name = choice.recipe->name;
    Step step = step_for(choice, StepKind::kSource);
    require_accepted_gcc(step);
    step.is_static = plan_.is_static;
    step.profile = choice.profile;
    if (step.runs_nvcc()) step.gpus = gpus_of(request_, plan_.target);
    auto& rules = std::get<SourceRules>(step.recipe.rules);
    step.is_slim = plan_.is_slim;
    rules.has_sections |= plan_.is_slim;
    StringMap& options = rules.job.options;
    if (plan_.target.options.contains(name)) override_with(options, plan_.target.options.at(name));
    if (plan_.is_slim && plan_.target.slim_options.contains(name))
      override_with(options, plan_.target.slim_options.at(name));
    for (const auto& [option, value] : request_.options.contains(name) ? request_.options.at(name) : StringMap{}) {
      options[option] = value;
      step.user_options.push_back(option.substr(0, option.find(':')));
    }
    if (!request_.accelerate) {
      rules.groups.clear();
      rules.headers.clear();
    }
    step.sysroot = merge_order(all_dependencies(choice));
    for (const auto& tool : step.recipe.source().tools)
      step.tools.push_back(add_tool_step(catalog_.recipe(tool), choice));
    return step;
  }

  void require_accepted_gcc(const Step& step) const {
    const std::string& range = step.recipe.source().accepts.gcc;
    if (!vendor_ || in_range(vendor_->version, range)) return;
    throw bad_input(
        fmt::format("{} {} needs GCC {}, and the toolchain is {}", step.name, step.version, range, vendor_->version),
        "name a newer GCC, drop --toolchain, or build an older release");
  }

  // A code generator must match its library, so it is built in the release that the SDK has, from whichever provider.
  const Release& tool_release(const Recipe& recipe) const {
    const auto& releases = recipe.providers.at(kSource).releases;
    const Choice* library = find(recipe.name);
    if (library == nullptr) return releases.front();
    for (const auto& release : releases) {
      if (in_series(release.version, library->release.version)) return release;
    }
    throw bad_input(fmt::format("no source is served for the tools of {} {}", recipe.name, library->release.version),
                    fmt::format("pass --from {}=source", recipe.name));
  }

  // The submodule of the user's checkout that has the tool's source. Empty unless the checkout is built against that
  // submodule.
  static std::string submodule_folder(const Recipe& tool, const Choice& user) {
    for (const auto& [package, folder, versions] : user.provider_recipe.source().checkout.submodules) {
      bool is_own = user.tree && has(user.tree->filled, folder) && !has(user.provider_recipe.depends, package);
      if (package == tool.name && is_own) return folder;
    }
    return {};
  }

  Step tool_step(const Recipe& recipe, const Release& release) const {
    BuildConfig config = choices_.config;
    config.version = release.version;
    config.is_static = false;
    ProviderRecipe full = apply_conditions(recipe.providers.at(kSource), release, config);
    return {.name = recipe.name + ":host",
            .kind = StepKind::kHostTools,
            .version = release.version,
            .recipe = {.files = full.files,
                       .fixes = full.fixes,
                       .archives = full.archives,
                       .rules = SourceRules{.job = full.source().host_job.value_or(CmakeJob{}),
                                            .disk_mb = full.source().disk_mb,
                                            .job_memory_mb = full.source().job_memory_mb}}};
  }

  std::string add_tool_step(const Recipe& recipe, const Choice& user) {
    if (!recipe.providers.contains(kSource) || !recipe.providers.at(kSource).source().host_job) {
      throw bad_input(fmt::format("{} is named in 'tools', but its source.toml has no [host] table", recipe.name));
    }
    std::string folder = submodule_folder(recipe, user);
    const Choice* library = folder.empty() ? find(recipe.name) : &user;
    bool is_own = library != nullptr && library->provider == kSource && library->tree;
    Step step = tool_step(recipe, is_own ? recipe.providers.at(kSource).releases.front() : tool_release(recipe));
    if (is_own) {
      step.local = {library->tree->path, folder};
      step.version = library->release.version;
      step.recipe.archives = folder.empty() ? library->provider_recipe.archives : std::vector<Archive>{};
    }
    if (!folder.empty()) step.name += ":" + user.recipe->name;
    if (std::ranges::find(plan_.steps, step.name, &Step::name) == plan_.steps.end()) plan_.steps.push_back(step);
    return step.name;
  }

  const Request& request_;
  const Catalog& catalog_;
  const PlanFacts& facts_;
  const std::optional<VendorFacts>& vendor_ = facts_.vendor;
  Plan plan_;
  Choices choices_;
  Strings base_steps_;
};

}  // namespace

std::string Step::provider() const {
  if (kind == StepKind::kDeviceSysroot) return "board";
  if (kind == StepKind::kVendorGcc) return "vendor";
  if (kind == StepKind::kPlatformSdk) return "kit";
  if (kind == StepKind::kWheel) return kWheel;
  if (kind == StepKind::kToolkit) return kToolkit;
  if (kind == StepKind::kPrefix) return kPrefix;
  return is_prebuilt() ? kDebian : kSource;
}

Plan make_plan(const Request& request, const Catalog& catalog, const PlanFacts& facts) {
  Plan plan = Planner(with_python_version(request, catalog), catalog, facts).run();
  check_cuda(plan, catalog, facts.toolkit);
  return plan;
}

}  // namespace crosstorch
