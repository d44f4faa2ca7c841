#include "verify/proof.hpp"

#include <csignal>
#include <cstring>

#include "os/hash.hpp"
#include "sdk/file_list.hpp"
#include "sdk/path_rules.hpp"
#include "toolchain/missing_tools.hpp"
#include "verify/audit.hpp"
#include "verify/selftest.hpp"

namespace crosstorch {
namespace {

ProofResult failed(Proof proof, Error error) {
  proof.status = kFailed;
  return {std::move(proof), std::move(error)};
}

int timeout_of(const VerifyTools& verify_tools) {
  return verify_tools.timeout_seconds > 0 ? verify_tools.timeout_seconds : kDefaultTimeoutSeconds;
}

CheckRecord check_files(const Sdk& sdk) {
  constexpr size_t kMaxShown = 10;
  Strings findings = find_changed_files(sdk.folder, sdk.manifest);
  if (findings.empty())
    return {"audit.files", "passed", sdk.manifest.files_sha256.empty() ? "this SDK has no hashes of its files" : ""};
  if (size_t count = findings.size(); count > kMaxShown) {
    findings.resize(kMaxShown);
    findings.push_back(fmt::format("and {} more", count - kMaxShown));
  }
  return {"audit.files", "failed", join(findings, "\n")};
}

std::string advice(const std::vector<CheckRecord>& checks) {
  if (std::ranges::find(checks, kTimeoutCheck, &CheckRecord::name) != checks.end())
    return "if the device is only slow, allow more time with --timeout SECONDS";
  auto met_illegal = [](const CheckRecord& check) {
    return check.result == "failed" && (check.name == kInstructionsCheck || contains(check.detail, strsignal(SIGILL)));
  };
  if (std::ranges::none_of(checks, met_illegal)) return {};
  return "that library was built for a later CPU; build its package for this one, with --from PACKAGE=source";
}

// Runs the skipped checks again on the real machine, which may have a GPU that the emulator lacks.
void retry_not_run(const fs::path& program, Runner& runner, const Target& target, const VerifyTools& verify_tools,
                   const fs::path& log, Progress& progress, std::vector<CheckRecord>& checks) {
  Strings names;
  for (const auto& check : checks) {
    if (check.result == kNotRun) names.push_back(check.name);
  }
  if (names.empty()) return;
  for (auto& check : run_selftest({program, runner, target, verify_tools.tools, log, timeout_of(verify_tools)},
                                  progress, [&](Strings& all) { all = names; })) {
    if (check.result == "passed") check.detail = "on " + runner.description();
    std::erase_if(checks, [&](const CheckRecord& earlier) { return earlier.name == check.name; });
    checks.push_back(check);
  }
}

}  // namespace

Strings mark_expected(std::vector<CheckRecord>& checks, const std::vector<KnownDefect>& known_defects) {
  Strings undeclared;
  for (auto& check : checks) {
    if (check.result != "failed") continue;
    if (std::ranges::find(known_defects, check.name, &KnownDefect::check) != known_defects.end()) {
      check.result = "declared";
    } else {
      undeclared.push_back(check.name);
    }
  }
  return undeclared;
}

ProofResult prove(const fs::path& sdk, const Manifest& manifest, const VerifyTools& verify_tools, Progress& progress) {
  require_compiler(verify_tools.tools);
  progress.begin("auditing the SDK");
  Proof proof{.checks =
                  audit(sdk, manifest,
                        {verify_tools.store.trees(), verify_tools.store.layers(), verify_tools.store.scratch(), sdk},
                        verify_tools.data, verify_tools.tools)};
  if (Strings names = mark_expected(proof.checks, {}); !names.empty()) {
    return failed(proof, failure("the SDK failed its audit: " + join(names, ", "), advice(proof.checks)));
  }

  progress.begin("building the self-test");
  TemporaryFolder work(verify_tools.store.scratch());
  fs::path log = verify_tools.store.logs() / fmt::format("selftest-{}.log", short_hash(sdk.native()).substr(0, 8));
  fs::remove(log);
  fs::path program;
  try {
    program = build_selftest(sdk, manifest, verify_tools.data, verify_tools.tools, work.path(), log, progress);
  } catch (const Error& error) {
    if (error.log.empty()) throw;
    // If a path explains the failure, it says nothing about the SDK.
    require_buildable_path("the SDK's path", sdk, "move the SDK");
    require_buildable_path("the cache's path", verify_tools.store.folder(), "set CROSSTORCH_CACHE to another folder");
    proof.checks.push_back({"selftest.build", "failed", error.what()});
    return failed(proof, error);
  }
  proof.checks.push_back({"selftest.build", "passed", ""});
  proof.status = kLinked;
  if (verify_tools.runner == nullptr) return {proof};

  proof.ran_on = verify_tools.runner->description();
  progress.begin("running the self-test on " + proof.ran_on);
  for (const auto& check :
       run_selftest({program, *verify_tools.runner, manifest.target, verify_tools.tools, log, timeout_of(verify_tools)},
                    progress)) {
    proof.checks.push_back(check);
  }
  if (auto native = make_native_runner(sdk, manifest.target); native && verify_tools.runner->is_emulated())
    retry_not_run(program, *native, manifest.target, verify_tools, log, progress, proof.checks);
  if (Strings names = mark_expected(proof.checks, manifest.known_defects); !names.empty()) {
    remove_declared_output(log, proof.checks);
    return failed(proof,
                  {Exit::kFailed, "the SDK failed its self-test: " + join(names, ", "), advice(proof.checks), log});
  }
  proof.status = kProven;
  return {proof};
}

// The other checks run even if files have changed, because they show what the change has broken.
ProofResult prove_installed(const Sdk& sdk, const VerifyTools& verify_tools, Progress& progress) {
  CheckRecord files = check_files(sdk);
  ProofResult result = prove(sdk.folder, sdk.manifest, verify_tools, progress);
  result.proof.checks.insert(result.proof.checks.begin(), files);
  if (files.result == "passed" || result.failure) return result;
  return failed(result.proof, failure("the SDK's files are not as crosstorch wrote them",
                                      "run crosstorch build again, which restores them"));
}

}  // namespace crosstorch
