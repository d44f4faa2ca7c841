#include "pipeline/newest_series.hpp"

#include "fetch/fetch_errors.hpp"
#include "fetch/wheel_choice.hpp"
#include "pipeline/build.hpp"
#include "spec/version.hpp"

namespace crosstorch {
namespace {

constexpr const char* kLatestRelease = "latest";

bool decides_release(const Request& request, const std::string& package) {
  return request.versions.contains(package) || has(request.latest, package) || request.sources.contains(package) ||
         request.prefixes.contains(package) || request.wheels.contains(package);
}

// Whether some system that --os names is new enough for the base. None is for a suite that is not released yet.
bool starts_on_a_known_system(const Base& base, const DataFolders& data) {
  return std::ranges::any_of(load_distributions(data),
                             [&](const Distribution& each) { return !is_older(each.glibc, base.glibc); });
}

std::string newest_wheel_series(const Step& step, bool offline, Progress& progress) {
  // Which GPUs a wheel serves is known only after downloading it.
  std::string reason = step.pip.wants_gpu ? "it depends on what the wheels hold" : "--offline forbids asking pip";
  try {
    if (!step.pip.wants_gpu && !offline) {
      TemporaryFolder cache;
      return series_of(guess_wheel(step, Store(cache.path(), progress), progress).version);
    }
  } catch (const RegistryUnavailable&) {
    reason = "pip's index does not answer";
  }
  progress.note(fmt::format("the first build will choose and lock the newest {}, because {}", step.name, reason));
  return kLatestRelease;
}

}  // namespace

std::string newest_series(const std::string& package, const Request& request, const DataFolders& data,
                          Progress& progress) {
  if (decides_release(request, package)) return "";
  Request newest = request;
  newest.set_version(package, kLatestRelease);
  Plan plan;
  try {
    plan = preview_plan(newest, data);
  } catch (const Error&) {
    return "";  // The plan of the request as it is shows the error in the user's own terms.
  }
  if (!starts_on_a_known_system(plan.base, data)) plan = preview_plan(request, data);
  const Step& step = *std::ranges::find(plan.steps, package, &Step::name);
  return step.version.empty() ? newest_wheel_series(step, request.offline, progress) : series_of(step.version);
}

}  // namespace crosstorch
