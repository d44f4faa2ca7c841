#include "verify/selftest.hpp"

#include <csignal>
#include <cstring>

#include "compile/cmake_driver.hpp"
#include "os/files.hpp"
#include "os/machine.hpp"
#include "os/tree.hpp"
#include "verify/illegal.hpp"

namespace crosstorch {
namespace {

constexpr std::int64_t kCompilerMb = 1200;

// Starts the self-test, logs its output, and keeps what is needed to describe a crash.
class SelftestProcess {
 public:
  explicit SelftestProcess(const SelftestRun& setup) : setup_(setup), seconds_left_(setup.timeout_seconds) {}

  ProcessResult start(const Strings& arguments, const LineSink& on_line) {
    constexpr double kShortestLimit = 0.001;
    last_line_.clear();
    illegal_.clear();
    Command command = setup_.runner.command(setup_.program, arguments, clean_environment());
    command.folder = setup_.program.parent_path();
    command.timeout_seconds = std::max(seconds_left_, kShortestLimit);
    Stopwatch watch;
    ProcessResult result = run(command, [&](const std::string& line) {
      append_file(setup_.log, line + "\n");
      if (!trim(line).empty()) last_line_ = line.starts_with("RUN ") ? "" : line;
      if (line.starts_with(kIllegalMark)) illegal_ = line;
      on_line(line);
    });
    seconds_left_ -= watch.wall_seconds();
    return result.timed_out ? result : setup_.runner.finish(result);
  }

  // The record for a program that ended abnormally during the check `name`.
  CheckRecord failure_of(const std::string& name, const ProcessResult& process) const {
    if (process.timed_out) {
      return {kTimeoutCheck, "failed",
              fmt::format("the time limit of {} seconds passed during {}", setup_.timeout_seconds, name)};
    }
    int signal = process.status - 128;
    std::string why =
        signal == SIGILL && !illegal_.empty() ? describe_illegal(illegal_, setup_.target, setup_.tools) : last_line_;
    std::string cause = signal > 0 ? fmt::format("died of signal {} ({})", signal, strsignal(signal))
                                   : fmt::format("exited with status {}", process.status);
    return {name, "failed", "the program " + cause + (why.empty() ? "" : ": " + why)};
  }

 private:
  const SelftestRun& setup_;
  double seconds_left_;
  std::string last_line_;
  std::string illegal_;
};

// Libraries may print anything, so only lines of the expected forms count.
bool is_check_name(const std::string& line) {
  return contains(line, ".") && line.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-+") == std::string::npos;
}

// Returns the result if the line reports the end of the check `name`.
std::optional<CheckRecord> record_of(const std::string& name, const std::string& line) {
  if (line == "PASS " + name) return CheckRecord{name, "passed", ""};
  for (const auto& [word, result] : StringPairs{{"FAIL", "failed"}, {"SKIP", kNotRun}}) {
    std::string start = fmt::format("{} {}: ", word, name);
    if (line.starts_with(start)) return CheckRecord{name, result, line.substr(start.size())};
  }
  return std::nullopt;
}

// Runs the pending checks in one process, and moves at least one of them to the results.
void run_batch(SelftestProcess& selftest, Strings& pending, std::vector<CheckRecord>& results, Progress& progress) {
  size_t total = pending.size() + results.size();
  std::string running;
  bool any_failed = false;
  ProcessResult process = selftest.start(Strings(pending), [&](const std::string& line) {
    if (line.starts_with("RUN ") && has(pending, line.substr(4))) running = line.substr(4);
    auto record = running.empty() ? std::nullopt : record_of(running, line);
    if (!record) return;
    any_failed |= record->result == "failed";
    results.push_back(*record);
    std::erase(pending, std::exchange(running, ""));
    progress.advance(results.size(), total);
  });
  if (pending.empty() && process.status == (any_failed ? 1 : 0)) return;
  std::string failed_check = running;
  if (running.empty()) failed_check = pending.empty() ? "selftest.exit" : pending.front();
  results.push_back(selftest.failure_of(failed_check, process));
  std::erase(pending, failed_check);
  if (process.timed_out) pending.clear();
}

}  // namespace

fs::path build_selftest(const fs::path& sdk, const Manifest& manifest, const DataFolders& data, const HostTools& tools,
                        const fs::path& work, const fs::path& log, Progress& progress) {
  copy_tree(data.require("selftest"), work / "selftest");
  copy_tree(data.require("device/selftest"), work / "selftest/packages/_device");
  Strings features;
  for (const auto& package : manifest.packages) {
    append(features, package.features);
    auto recipe = data.find(fs::path("recipes") / package.name);
    if (!recipe) {
      throw bad_input(fmt::format("the SDK has {}, and no recipe says how to test it", package.name),
                      "set CROSSTORCH_DATA as it was for the build");
    }
    if (fs::exists(*recipe / "selftest")) copy_tree(*recipe / "selftest", work / "selftest/packages" / package.name);
  }
  CmakeDriver cmake{"the self-test", work / "build", log, tools, tools.environment()};
  cmake.configure(work / "selftest",
                  {{"CMAKE_TOOLCHAIN_FILE", sdk / "toolchain.cmake"}, {"SELFTEST_FEATURES", join(features, ";")}}, "");
  cmake.build({}, jobs_for(usable_cores(), free_memory_mb(), kCompilerMb), progress);
  return work / "build/selftest";
}

std::vector<CheckRecord> run_selftest(const SelftestRun& setup, Progress& progress,
                                      const std::function<void(Strings&)>& choose) {
  SelftestProcess selftest(setup);
  Strings pending;
  ProcessResult listing = selftest.start({"--list"}, [&](const std::string& line) {
    if (is_check_name(line)) pending.push_back(line);
  });
  if (!listing.ok() || pending.empty()) return {selftest.failure_of("selftest.start", listing)};
  if (choose) choose(pending);
  std::vector<CheckRecord> results;
  while (!pending.empty()) run_batch(selftest, pending, results, progress);
  return results;
}

void remove_declared_output(const fs::path& log, const std::vector<CheckRecord>& checks) {
  std::string kept;
  bool is_declared = false;
  for (const auto& line : split(read_file(log), "\n")) {
    if (line.starts_with("RUN ")) {
      auto check = std::ranges::find(checks, line.substr(4), &CheckRecord::name);
      is_declared = check != checks.end() && check->result == "declared";
      if (is_declared) kept += fmt::format("LIMIT {}: its output is left out\n", check->name);
    }
    if (!is_declared) kept += line + "\n";
  }
  write_file(log, kept);
}

}  // namespace crosstorch
