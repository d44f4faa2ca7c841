#include "pipeline/dry_run.hpp"

#include "fetch/download.hpp"
#include "fetch/fetch_errors.hpp"
#include "pipeline/fact_collector.hpp"
#include "pipeline/preflight.hpp"
#include "plan/keys.hpp"
#include "sdk/installer.hpp"

namespace crosstorch {
namespace {

// Calls `check`, and records it as unchecked if its registry cannot be asked.
void if_available(DryRun& result, const std::function<void()>& check) {
  try {
    check();
  } catch (const RegistryUnavailable& error) {
    result.unchecked.push_back(split(error.what(), "\n").front());
  }
}

}  // namespace

DryRun dry_run(Request request, const DataFolders& data, const fs::path& lock_file, Progress& progress) {
  DryRun result;
  if (request.toolchain_is_from_file) {
    result.unchecked.push_back(
        fmt::format("the toolchain {} of the settings file is not run, so this is the plan for clang; name it with "
                    "--toolchain to plan with it",
                    std::exchange(request.toolchain, "")));
    request.locked = false;  // The lock pins the plan with the toolchain.
  }
  FactCollector collector(request, data, lock_file);
  Plan& plan = result.plan = collector.plan();
  require_usable_output(output_of(request, plan));

  // A dry run does not create the cache.
  std::optional<TemporaryFolder> temporary;
  Store store(present(Store::default_folder()) ? Store::default_folder() : temporary.emplace().path(), progress);
  Mirrors mirrors(data);
  Resolver resolver(store, mirrors, request, lock_file, progress);
  std::map<std::string, Download> files;  // By name, so that each counts once.
  if_available(result, [&] {
    plan = collector.pin_wheels(plan, [&](const Step& step, const Plan& draft) {
      plan = draft;
      std::vector<WheelFile> wheels = resolver.preview_wheels(step, draft);
      for (const auto& wheel : wheels) {
        if (!step.pip.own) files[wheel.file.name] = wheel.file;
      }
      return wheels.front();
    });
  });
  require_machine(plan, collector.host_tools(), request);
  if_available(result, [&] {
    Lock lock = resolver.resolve(plan, false);
    for (const auto& step : plan.steps) {
      for (const auto& deb : step.asks_apt() ? lock.at(lock_key(step, plan)).files : std::vector<DebFile>{})
        files[deb.file.name] = deb.file;
    }
  });
  for (const auto& step : plan.steps) {
    for (const auto& archive : step.recipe.archives) files[archive.file.name] = archive.file;
    if (!step.git.url.empty()) result.unchecked.push_back(fmt::format("{} is not cloned", step.git.url));
  }
  Downloader downloader(store, mirrors, true);
  for (const auto& [name, file] : files) result.download_bytes += downloader.bytes_to_fetch({file});
  return result;
}

}  // namespace crosstorch
