#include "pipeline/fact_collector.hpp"

#include "device/probe.hpp"
#include "fetch/device_sysroot.hpp"
#include "fetch/git.hpp"
#include "fetch/local_source.hpp"
#include "fetch/own_wheel.hpp"
#include "fetch/prefix.hpp"
#include "layers/cuda_toolkit.hpp"
#include "plan/platforms.hpp"

namespace crosstorch {
namespace {

std::string cmake_range_of(const Plan& plan) {
  Strings conditions;
  for (const auto& step : plan.steps) append(conditions, split(step.recipe.source().accepts.cmake, ","));
  return join(conditions, ",");
}

}  // namespace

FactCollector::FactCollector(Request request, const DataFolders& data, const fs::path& lock_file)
    : request_(std::move(request)),
      data_(data),
      catalog_(Catalog::load(data)),
      pins_(read_pins(lock_file, request_.offline)) {
  if (lower(request_.target) == kNativeTarget) {
    request_.target = probed_.emplace().path() / "native.toml";
    write_file(request_.target, probe(kNativeTarget, data));
  }
  target_ = target_of(request_, catalog_);
  if (!request_.toolchain.empty()) {
    if (!request_.workers.empty())
      throw bad_input("workers compile with clang, and --toolchain names a GCC", "drop --workers or --toolchain");
    vendor_ = VendorGcc::ask(request_.toolchain, target_, data);
    facts_.vendor = vendor_->facts;
  }
  examine_local_sources();
  facts_.platform_sdk = find_platform_sdk(request_, target_);
  if (!request_.sysroot.empty() && target_.platform.uses_glibc) examine_device_root();
  follow_lock();
}

void FactCollector::follow_lock() {
  request_.from_lock.reset();
  request_.from_lock = choices_to_follow(pins_, request_, catalog_, facts_);
}

Plan FactCollector::plan_once() const {
  Plan plan = make_plan(request_, catalog_, facts_);
  if (!request_.from_lock) return plan;
  plan.reasons.insert(
      plan.reasons.begin(),
      pins_.is_cache
          ? "--offline takes the packages that the cache has, which are not the defaults"
          : fmt::format("the lock decides the base, {}, and the packages; delete crosstorch.lock to take the defaults",
                        plan.base.name));
  return plan;
}

void FactCollector::examine_device_root() {
  DeviceSysroot root(request_.sysroot, target_, data_);
  facts_.device_sysroot = DeviceSysrootFacts{root.glibc(), root.can_compile()};
  // A toolkit that is only partly installed does not stop a build for the CPU.
  bool wants_gpu = CandidateFinder(request_, target_, catalog_, facts_).wants_gpu();
  if (!wants_gpu || root.cuda_folder().empty()) return;
  device_toolkit_ = CudaToolkit::of_device(root.cuda_folder(), target_);
  facts_.device_sysroot->cuda = device_toolkit_->facts.version;
}

void FactCollector::examine_local_sources() {
  for (const auto& [name, source] : request_.sources) {
    const Recipe& recipe = catalog_.recipe(name);
    if (recipe.providers.contains(kSource) && parse_git_source(source).url.empty())
      facts_.trees[name] = examine_source(source, recipe.providers.at(kSource));
  }
  for (const auto& [name, provider] : request_.providers) {
    if (provider == kPrefix) facts_.trees[name] = Prefix(request_.prefixes.at(name)).examine(name, target_);
  }
  for (const auto& [name, file] : request_.wheels)
    facts_.own_wheels[name] = examine_wheel(file, catalog_.recipe(name), target_);
}

// The CUDA toolkit is looked for only if the plan uses one.
Plan FactCollector::plan() {
  Plan draft = plan_once();
  cmake_range_ = cmake_range_of(draft);
  if (toolkit_ || std::ranges::none_of(draft.steps, &Step::uses_toolkit)) return draft;
  bool compiles = std::ranges::any_of(draft.steps, &Step::runs_nvcc);
  toolkit_ = device_toolkit_ && !compiles ? *device_toolkit_ : CudaToolkit::find(draft.target, data_);
  facts_.toolkit = toolkit_->facts;
  draft = plan_once();
  for (const auto& step : draft.steps) require_cuda_files(step, *toolkit_);
  fs::path compiler = vendor_ ? fs::path(vendor_->programs.at("cxx")) : host_tools().clangxx;
  if (!compiler.empty() && !toolkit_->nvcc.empty()) toolkit_->require_host_compiler(compiler);
  return draft;
}

Plan FactCollector::pin_wheels(Plan draft, const std::function<WheelFile(const Step&, const Plan&)>& pin) {
  auto unpinned = std::ranges::find_if(draft.steps, [&](const Step& step) {
    return step.kind == StepKind::kWheel && !facts_.wheels.contains(step.name);
  });
  if (unpinned == draft.steps.end()) return draft;
  WheelFile wheel = pin(*unpinned, draft);
  facts_.wheels[unpinned->name] = wheel;
  return pin_wheels(plan(), pin);
}

Plan FactCollector::clone_sources(Plan draft, Resolver& resolver, const Store& store, Progress& progress) {
  auto step = std::ranges::find_if(
      draft.steps, [&](const Step& each) { return !each.git.url.empty() && !facts_.trees.contains(each.name); });
  if (step == draft.steps.end()) return draft;
  fs::path clone = check_out(step->git, resolver.pin_commit(*step, draft), store, request_.offline, progress);
  facts_.trees[step->name] = examine_source(clone, catalog_.recipe(step->name).providers.at(kSource));
  follow_lock();
  return clone_sources(plan(), resolver, store, progress);
}

HostTools FactCollector::host_tools() const {
  HostTools tools = HostTools::find(target_, vendor_, cmake_range_);
  tools.toolkit = toolkit_;
  tools.platform_sdk = facts_.platform_sdk;
  return tools;
}

}  // namespace crosstorch
