// The self-test: a CMake project that is built against the SDK like a user's project, and then run on the target.
#pragma once

#include <vector>

#include "device/runner.hpp"
#include "os/progress.hpp"
#include "spec/manifest.hpp"

namespace crosstorch {

// Builds the self-test in the empty folder `work`, with the checks of the SDK's packages, and returns the program.
fs::path build_selftest(const fs::path& sdk, const Manifest& manifest, const DataFolders& data, const HostTools& tools,
                        const fs::path& work, const fs::path& log, Progress& progress);

// The check that fails when the time limit passes. The remaining checks then do not run.
inline constexpr const char* kTimeoutCheck = "selftest.timeout";

struct SelftestRun {
  const fs::path& program;
  Runner& runner;
  const Target& target;
  const HostTools& tools;
  const fs::path& log;
  int timeout_seconds;  // For all checks together, without the time to upload the program.
};

// A check that crashes the program fails, and the rest run in a new process. `choose` may take names off the list.
std::vector<CheckRecord> run_selftest(const SelftestRun& setup, Progress& progress,
                                      const std::function<void(Strings&)>& choose = {});

// Removes the output of the checks that failed as declared, which would be taken for the cause of another failure.
void remove_declared_output(const fs::path& log, const std::vector<CheckRecord>& checks);

}  // namespace crosstorch
