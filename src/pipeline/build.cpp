#include "pipeline/build.hpp"

#include "layers/builder.hpp"
#include "pipeline/fact_collector.hpp"
#include "pipeline/preflight.hpp"
#include "pipeline/providers.hpp"
#include "sdk/assemble.hpp"
#include "sdk/generated_files.hpp"
#include "sdk/installer.hpp"
#include "sdk/merge.hpp"
#include "verify/proof.hpp"

namespace crosstorch {
namespace {

Layers obtain_layers(const Plan& plan, const RecordedChoices::value_type& choices, const Request& request,
                     const DataFolders& data, const HostTools& tools, const Store& store, Resolver& resolver,
                     Progress& progress) {
  Downloader downloader(store, resolver.mirrors(), request.offline);
  for (bool ask_again = false;; ask_again = true) {
    Lock lock = resolver.resolve(plan, ask_again);
    resolver.save(lock, choices);
    LayerBuilder builder(plan, make_providers(plan, lock, request, data, tools, store, downloader, progress), store);
    Layers cached = builder.find_cached();
    if (cached.size() == plan.steps.size()) return cached;
    require_disk(plan, cached, tools, store, output_of(request, plan));
    try {
      builder.download_for_missing(cached, downloader, progress);
    } catch (const DownloadError&) {
      if (!resolver.may_be_stale()) throw;
      progress.note("a file is not served; asking apt whether it has been replaced");
      continue;
    }
    return builder.make_missing(cached, progress);
  }
}

bool is_proof_enough(const Proof& proof, const Request& request, bool can_run) {
  if (proof.status == kFailed) return false;
  return !request.verify || proof.status == kProven || (proof.status == kLinked && !can_run);
}

}  // namespace

Plan preview_plan(const Request& request, const DataFolders& data) { return FactCollector(request, data).plan(); }

BuiltSdk build_sdk(const Request& request, const DataFolders& data, const fs::path& lock_file, Progress& progress) {
  FactCollector collector(request, data, lock_file);
  Plan plan = collector.plan();
  fs::path output = output_of(request, plan);
  require_usable_output(output);
  require_machine(plan, collector.host_tools(), request);
  fetch_host_tools(plan, request, data, progress);
  bool can_run = make_runner("", output, plan.target, collector.host_tools()) != nullptr;
  if (request.verify && !can_run) progress.note("the self-test cannot run here: " + cannot_run(plan.target).help);

  Store store(Store::default_folder(), progress);
  Mirrors mirrors(data);
  Resolver resolver(store, mirrors, request, lock_file, progress);
  plan =
      collector.pin_wheels(plan, [&](const Step& step, const Plan& draft) { return resolver.pin_wheel(step, draft); });
  plan = collector.clone_sources(plan, resolver, store, progress);
  HostTools tools = collector.host_tools();
  require_machine(plan, tools, request);
  for (const auto& reason : plan.reasons) progress.note(reason);
  Layers layers = obtain_layers(plan, collector.choices(plan), request, data, tools, store, resolver, progress);

  Manifest manifest = describe_sdk(plan, layers, tools);
  StringMap generated = generated_files(plan, layers, data, tools);
  SdkInstaller installer(output, store, progress);
  std::string key = sdk_key(plan, layers, manifest, generated);
  if (auto current = installer.current(key); current && is_proof_enough(current->proof, request, can_run)) {
    return {installer.folder(), *current, !plan.python.empty(), true};
  }
  require_disk(plan, layers, tools, store, output);
  progress.begin("assembling the SDK");
  MergedSysroot merged = merge_layers(plan, layers);
  for (const auto& note : merged.notes) progress.note(note);
  fs::path draft = installer.start();
  assemble(plan, layers, merged.layer_of, generated, data, draft);
  installer.record_files(manifest, layers, merged.layer_of);
  ProofResult proof_result;
  if (request.verify) {
    proof_result = prove(
        draft, manifest,
        {data, tools, store, make_runner("", draft, plan.target, tools).get(), request.timeout_seconds}, progress);
  }
  manifest.proof = proof_result.proof;
  return {installer.finish(key, manifest), manifest, !plan.python.empty(), false, proof_result.failure};
}

}  // namespace crosstorch
