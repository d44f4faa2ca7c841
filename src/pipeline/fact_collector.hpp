// Gathers the facts that a plan depends on: a vendor's GCC, the CUDA toolkit, the user's folders, wheels and clones.
#pragma once

#include "fetch/resolver.hpp"
#include "toolchain/toolchain.hpp"

namespace crosstorch {

class FactCollector {
 public:
  // Examines everything on this machine that the request names. `lock_file` is empty where there is no project.
  FactCollector(Request request, const DataFolders& data, const fs::path& lock_file = {});

  // The plan for the facts that are known so far.
  Plan plan();
  // Pins each wheel and plans again after each, because a wheel can change the base and the other packages' releases.
  Plan pin_wheels(Plan draft, const std::function<WheelFile(const Step&, const Plan&)>& pin);
  // Clones each git source and plans again with its version and submodules.
  Plan clone_sources(Plan draft, Resolver& resolver, const Store& store, Progress& progress);

  // What a lock records of the plan's base, providers and versions.
  RecordedChoices::value_type choices(const Plan& plan) const { return record_choices(plan, request_, catalog_); }

  // The build machine's programs, with the compilers and SDKs that have been found so far.
  HostTools host_tools() const;

 private:
  void examine_local_sources();
  void examine_device_root();
  void follow_lock();
  Plan plan_once() const;

  Request request_;
  const DataFolders& data_;
  Catalog catalog_;
  Pins pins_;
  std::optional<TemporaryFolder> probed_;  // Holds the target file of `native`.
  Target target_;
  std::optional<VendorGcc> vendor_;
  std::optional<CudaToolkit> toolkit_;
  std::optional<CudaToolkit> device_toolkit_;
  std::string cmake_range_;  // The releases of CMake that every step of the latest plan accepts.
  PlanFacts facts_;
};

}  // namespace crosstorch
