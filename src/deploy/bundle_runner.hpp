// Runs a finished bundle's `infer` on the target's CPU, with files as its inputs and outputs.
#pragma once

#include "device/remote_shell.hpp"
#include "sdk/sdk.hpp"

namespace crosstorch {

struct InferRun {
  fs::path bundle;
  fs::path calls;    // The folder for `infer --calls`.
  fs::path outputs;  // The local folder that receives the results.
  double timeout_seconds = 0;
};

struct BoardTiming {
  double milliseconds = 0;  // The median of the runs.
  int runs = 0;
  double peak_megabytes = 0;
};

// Whether a deploy goes on without its check: no device is named, and the system's programs do not run here without
// one.
bool is_only_linked(const std::string& on, const Target& target);

class BundleRunner {
 public:
  // `on` is the argument of --on. Throws if the target's programs cannot run that way.
  BundleRunner(std::string on, Target target, const DataFolders& data);

  // Says whether the CPU is real or emulated.
  const std::string& description() const { return description_; }
  // The SDK supplies glibc to a bundle that was made for the board's own. Any other bundle runs on an empty root.
  ProcessResult run(const InferRun& job, const Sdk& sdk);
  // Repeats the first call of the last run on the board. None if that run was not on a board.
  std::optional<BoardTiming> time_on_board();

 private:
  ProcessResult run_here(const InferRun& job, const Sdk& sdk) const;
  ProcessResult run_on_board(const InferRun& job);
  ProcessResult infer_on_board(const Strings& arguments);
  BoardTiming repeat_on_board(const Strings& call, int runs);
  void download(const std::string& file, const fs::path& destination);

  std::string on_;
  Target target_;
  const DataFolders* data_;
  std::string description_;
  std::unique_ptr<RemoteShell> board_;
  std::string board_folder_;
  InferRun uploaded_;
};

}  // namespace crosstorch
