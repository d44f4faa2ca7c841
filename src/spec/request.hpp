// The settings of one build, from crosstorch.toml and from the flags.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "os/error.hpp"
#include "os/text.hpp"
#include "spec/locked_choices.hpp"
#include "spec/profile.hpp"

namespace crosstorch {

inline constexpr const char* kPrebuilt = "prebuilt";
inline constexpr int kMaxTimeoutSeconds = 1'000'000;

// A repository, and either a branch, tag or commit, or the series whose newest release tag is meant.
struct GitSource {
  std::string url;
  std::string ref;
  std::string series;
};

// Parses git+URL@REF. For any other text the URL of the result is empty.
GitSource parse_git_source(const std::string& text);

struct Request {
  // Each of these takes its flag's argument, and overrides an earlier setting of the same thing.
  void add_from(const std::string& text, const fs::path& relative_to = {});
  void add_source(const std::string& text, const fs::path& relative_to);
  void add_define(const std::string& text);
  void add_with(const std::string& list);
  void add_without(const std::string& list);
  void add_apt(const std::string& list);
  void set_workers(const Strings& lists);
  void set_cuda_architectures(const std::string& list);
  void set_version(const std::string& package, const std::string& version);
  void set_profile(const std::string& name);
  void set_glibc(const std::string& version);
  void set_api(const std::string& level);
  void set_python(const std::string& version);

  std::string target;
  fs::path output;
  std::string provider = kPrebuilt;
  // These maps are keyed by package.
  StringMap providers;
  StringMap versions;
  Strings latest;      // The packages of which the newest release is wanted.
  StringMap sources;   // A path, or git+URL@REF.
  StringMap prefixes;  // The folder of each package whose provider is a prefix.
  StringMap wheels;    // The user's own wheel files.
  std::map<std::string, StringMap> options;
  std::map<std::string, bool> wanted;

  std::string python;        // A series, as in 3.13.
  std::string distribution;  // The argument of --os.
  std::string glibc;
  fs::path sysroot;  // A board's copied root, or Apple's SDK.
  fs::path ndk;
  std::string api;                      // The API level.
  std::string toolchain;                // A vendor's GCC: a prefix or a file.
  bool toolchain_is_from_file = false;  // The settings file named it, and the command line did not.
  Strings apt;                          // Sorted.
  Strings workers;                      // Machines that compile through distcc.
  Strings cuda_architectures;           // Compute capabilities, as in 8.6.
  int jobs = 0;                         // 0 for as many as the cores and the free memory allow.
  int timeout_seconds = 0;              // For the self-test. 0 for the default.
  bool offline = false;
  bool locked = false;
  bool verify = true;
  bool accelerate = true;
  bool is_static = false;
  bool is_slim = false;                    // The SDK keeps the object files from which `bundle --slim` links.
  std::optional<LockedChoices> from_lock;  // If it is set, it replaces the defaults wherever the settings are silent.
  bool is_for_bundle = false;  // The SDK is used only with its own glibc, so the target's `os` does not limit it.
  std::string profile = kRelease;
};

// Replaces a leading ~ or ~/ by the home folder.
std::string expand_home(const std::string& path);

// Reads a crosstorch.toml; docs/sdk.md specifies it.
Request load_request(const fs::path& file);

}  // namespace crosstorch
