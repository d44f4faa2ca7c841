// sdk.json: what an SDK holds, how it was made and what its proof found.
//
//   format, generator  `1` and `crosstorch`
//   target             The target's name
//   device             The target's `os`, `os_version`, `arch`, `triple`, `cpu_flags`, `link_flags`, `qemu_cpu` and
//                      `cpu_features`
//   os, apt            The values of `--os` and `--apt`
//   apt_packages       The packages that `--apt` brought, with their dependencies
//   base               The base that the SDK is built against
//   glibc, runs_on     The oldest glibc on which the SDK's programs run, and distributions that have it. `glibc` is
//                      empty for macOS and Android
//   kit                The folder of Apple's SDK or of the NDK, if one was used
//   static, slim, profile
//                      Whether `--static` and `--slim` were given, and the value of `--profile`
//   from_device        Libraries that the device must provide, because they belong to a driver or to Android
//   status             `proven`, `linked` (nothing could run the self-test), `unverified` (after `--no-verify`) or
//                      `failed`
//   ran_on             The CPU that ran the self-test, and whether it was emulated
//   checks             A list, each entry with `name`, `detail` and `result`. The result is `passed`, `failed`,
//                      `declared` (it failed, and a limit says so), `not-run` (it needs a GPU or Apple's SDK) or
//                      `excepted` (an upstream test that is skipped)
//   limits             A list, each entry with `package`, `check`, `why` and `avoid`
//   packages           A list, each entry with `name`, `version`, `provider` (`debian`, `wheel`, `toolkit`, `source` or
//                      `prefix`), `license`, `features` and `fixes`. A fix has an `id` and a `result`
//   files_sha256       The SHA-256 of `sdk.files`
//   checksum           A hash of the other fields, except `steps`
//   steps              A list, each entry with `name`, `cpu_seconds` and `wall_seconds`. The times are those of the run
//                      that finished the step
#pragma once

#include <string>
#include <vector>

#include "spec/profile.hpp"
#include "spec/recipe.hpp"
#include "spec/target.hpp"

namespace crosstorch {

inline constexpr const char* kProven = "proven";
inline constexpr const char* kLinked = "linked";
inline constexpr const char* kUnverified = "unverified";
inline constexpr const char* kFailed = "failed";

struct FixReport {
  std::string id;
  std::string result;
};

struct PackageRecord {
  std::string name;
  std::string version;
  std::string provider;
  std::string license;
  std::vector<FixReport> fixes;
  Strings features;
};

struct StepRecord {
  std::string name;
  double cpu_seconds = 0;
  double wall_seconds = 0;
};

inline constexpr const char* kNotRun = "not-run";

// The result is "passed", "failed", "declared" (failed as a known defect predicts), or kNotRun (the machine lacks a
// device that the check needs).
struct CheckRecord {
  std::string name;
  std::string result;
  std::string detail;
};

struct Proof {
  std::string status = kUnverified;
  std::string ran_on;  // Empty if nothing ran.
  std::vector<CheckRecord> checks;
};

struct Manifest {
  Target target;
  std::string base;
  std::string glibc;
  std::string runs_on;
  std::vector<KnownDefect> known_defects;
  std::vector<PackageRecord> packages;
  std::vector<StepRecord> steps;
  Proof proof;
  bool is_static = false;
  bool is_slim = false;
  std::string profile = kRelease;
  Strings from_device;       // As in Recipe.
  std::string platform_sdk;  // The folder of Apple's SDK or of the NDK, if it was built with one.
  std::string distribution;  // The argument of --os, if there was one.
  Strings apt;               // The packages of --apt.
  Strings apt_packages;      // The packages that --apt brought, with their dependencies.
  std::string files_sha256;  // The hash of the SDK's file list. It is empty in an SDK from before that list existed.
  bool is_edited = false;    // The file does not match its checksum. Writing it again keeps that visible.
};

// The help of the error for an sdk.json from a later release.
inline constexpr const char* kUpgradeHelp = "upgrade crosstorch";

// Whether the folder has an sdk.json that crosstorch wrote.
bool is_sdk(const fs::path& folder);
Manifest load_manifest(const fs::path& sdk);
std::string format_manifest(const Manifest& manifest);

// The store's record of a finished step. It uses the same JSON forms as sdk.json.
struct StepReport {
  StepRecord step;
  std::string digest;  // The content digest of the layer's root.
  std::vector<FixReport> fixes;
};

StepReport parse_step_report(const std::string& text);
std::string format_step_report(const StepReport& report);

}  // namespace crosstorch
