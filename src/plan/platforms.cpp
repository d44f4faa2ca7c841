#include "plan/platforms.hpp"

#include "plan/candidates.hpp"
#include "spec/version.hpp"

namespace crosstorch {

namespace {

void require_allowed_flag(const std::string& flag, const Target& target) {
  if (has(target.platform.allowed_flags, flag)) return;
  Strings allowed;
  for (const auto& platform : all_platforms()) {
    if (has(platform.allowed_flags, flag)) allowed.push_back(platform.name);
  }
  throw wrong_platform(flag, allowed, target.name, target.os, "drop " + flag);
}

}  // namespace

Target target_of(const Request& request, const Catalog& catalog) {
  Target target = catalog.target(request.target);
  const StringPairs flags = {{"--ndk", request.ndk},
                             {"--api", request.api},
                             {"--glibc", request.glibc},
                             {"--os", request.distribution},
                             {"--apt", join(request.apt, ",")},
                             {"--slim", request.is_slim ? "given" : ""},
                             {"--toolchain", request.toolchain},
                             {"--sysroot", request.sysroot},
                             {"--workers", join(request.workers, ",")}};
  for (const auto& [flag, value] : flags) {
    if (!value.empty()) require_allowed_flag(flag, target);
  }
  if (!request.api.empty()) target.os_version = request.api;
  // A flag that limits the base overrides the target file's system. `native` has only this machine's glibc as its
  // floor.
  bool flag_limits_base =
      !request.distribution.empty() || !request.glibc.empty() || !request.sysroot.empty() || !request.toolchain.empty();
  if (flag_limits_base || request.is_for_bundle || target.name == kNativeTarget)
    target.distribution = request.distribution;
  else if (request.from_lock && !names_target_file(request.target))
    target.distribution = request.from_lock->distribution;
  return target;
}

std::optional<Distribution> distribution_of(const Target& target, const Catalog& catalog) {
  if (target.distribution.empty()) return std::nullopt;
  Distribution distribution = find_distribution(catalog.distributions, target.distribution);
  constexpr const char* kHelp = "crosstorch targets lists the systems";
  if (!is_among(target.arch, distribution.arches))
    throw wrong_platform(distribution.summary, distribution.arches, target.name, target.arch, kHelp);
  if (target.gpu.empty() || in_range(target.gpu, distribution.gpus)) return distribution;
  throw bad_input(fmt::format("{} does not run on {}: it drives GPUs of compute capability {}, and that board's is {}",
                              distribution.summary, target.name, distribution.gpus, target.gpu),
                  kHelp);
}

Strings gpus_of(const Request& request, const Target& target) {
  Strings gpus = request.cuda_architectures;
  if (!target.gpu.empty() && !has(gpus, target.gpu)) gpus.push_back(target.gpu);
  return gpus;
}

Base system_base(const Target& target, const Catalog& catalog, const PlanFacts& facts) {
  for (const auto& base : catalog.bases) {
    if (base.os == target.os && base.is_platform_sdk == facts.platform_sdk.has_value()) return base;
  }
  throw bad_input(fmt::format("no base serves {}", target.os));
}

std::string os_version_of(const WheelFile& wheel, const Platform& platform) {
  Strings parts = split(platform_tags(wheel.file.name).front(), "_");
  return parts.size() > 3 && parts[0] == platform.wheel_tag ? parts[1] + "." + parts[2] : "";
}

}  // namespace crosstorch
