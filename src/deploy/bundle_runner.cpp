#include "deploy/bundle_runner.hpp"

#include <re2/re2.h>

#include "device/runner.hpp"
#include "os/coprocess.hpp"
#include "os/tree.hpp"
#include "sdk/emulated_cpu.hpp"

namespace crosstorch {
namespace {

constexpr std::uintmax_t kOutputKilobytes = 50000;

}  // namespace

bool is_only_linked(const std::string& on, const Target& target) {
  return on.empty() && !target.platform.uses_glibc && !make_native_runner({}, target);
}

BundleRunner::BundleRunner(std::string on, Target target, const DataFolders& data)
    : on_(std::move(on)), target_(std::move(target)), data_(&data) {
  if (!is_board(on_)) {
    TemporaryFolder empty_sdk;
    auto runner = make_runner(on_, empty_sdk.path(), target_, HostTools::find(target_));
    if (!runner) throw cannot_run(target_);
    description_ = runner->description();
    return;
  }
  board_ = std::make_unique<RemoteShell>(on_, data);
  require_fitting_board(*board_, target_, target_.os_version);
  description_ = fmt::format("the real {} CPU of {}", target_.arch, on_);
}

ProcessResult BundleRunner::run(const InferRun& job, const Sdk& sdk) {
  return board_ ? run_on_board(job) : run_here(job, sdk);
}

ProcessResult BundleRunner::run_here(const InferRun& job, const Sdk& sdk) const {
  TemporaryFolder empty_sdk;
  write_emulated_cpu(empty_sdk.path() / "sysroot", target_, *data_);
  if (!target_.platform.uses_glibc)
    make_link(empty_sdk.path() / "sysroot/usr/lib" / target_.triple, fs::absolute(job.bundle / "lib"));
  bool needs_glibc = target_.platform.uses_glibc && !present(job.bundle / "lib/ld.so");
  auto runner = make_runner(on_, needs_glibc ? sdk.folder : empty_sdk.path(), target_, HostTools::find(target_));
  // An emulator cannot start a script, and the runner sets the search path as that script would.
  bool has_script = !target_.platform.uses_glibc && present(job.bundle / "infer.bin");
  Command command = runner->command(job.bundle / (has_script ? "infer.bin" : "infer"),
                                    {"--calls", job.calls, "-o", job.outputs}, clean_environment());
  command.timeout_seconds = job.timeout_seconds;
  return runner->finish(capture(command));
}

ProcessResult BundleRunner::run_on_board(const InferRun& job) {
  ArchiveEntries entries;
  for (const auto& path : list_tree(job.bundle))
    entries.emplace_back("bundle/" + path, ArchiveEntry::of(job.bundle / path));
  for (const auto& path : list_tree(job.calls))
    entries.emplace_back("calls/" + path, ArchiveEntry::of(job.calls / path));
  std::uintmax_t kilobytes = kOutputKilobytes + ((tree_bytes(job.bundle) + tree_bytes(job.calls)) / 1024);
  if (board_folder_.empty()) board_folder_ = board_->make_folder(kilobytes);
  std::string files = board_folder_ + "/files";
  board_->upload(entries, files);
  uploaded_ = job;
  ProcessResult result = infer_on_board({"--calls", files + "/calls", "-o", files + "/outputs"});
  if (!result.ok()) return result;
  for (const auto& name : split(board_->ask({"ls", files + "/outputs"}).output, "\r\n")) {
    if (is_plain(name, ".") && stays_inside(name))
      download(fmt::format("{}/outputs/{}", files, name), job.outputs / name);
  }
  return result;
}

ProcessResult BundleRunner::infer_on_board(const Strings& arguments) {
  Strings words = {board_folder_ + "/files/bundle/infer"};
  append(words, arguments);
  Command command = board_->job(board_folder_, words);
  command.timeout_seconds = uploaded_.timeout_seconds;
  ProcessResult result = capture(command);
  if (!result.timed_out) board_->confirm_job_status(result.status);
  return result;
}

// `call` is the words of a line of calls.txt: run, the entry point, and the input files.
BoardTiming BundleRunner::repeat_on_board(const Strings& call, int runs) {
  Strings arguments = {"-o", board_folder_ + "/files/timed", "--repeat", std::to_string(runs), "--entry", call.at(1)};
  for (size_t i = 2; i < call.size(); ++i)
    arguments.push_back(fmt::format("{}/files/calls/{}", board_folder_, call[i]));
  ProcessResult result = infer_on_board(arguments);
  BoardTiming timing{.runs = runs};
  static const RE2 kFigures(R"(peak memory ([\d.]+) MB\s+median ([\d.]+) ms)");
  if (result.ok() && RE2::PartialMatch(result.output, kFigures, &timing.peak_megabytes, &timing.milliseconds))
    return timing;
  throw failure(fmt::format("the bundle failed when it was timed on {}: {}", on_, trim(result.output)));
}

std::optional<BoardTiming> BundleRunner::time_on_board() {
  constexpr double kTotalMilliseconds = 2000;
  constexpr double kMostRuns = 100;
  if (!board_) return std::nullopt;
  for (const auto& line : split(read_file(uploaded_.calls / "calls.txt"), "\n")) {
    if (!line.starts_with("run ")) continue;
    BoardTiming once = repeat_on_board(split(line, " "), 1);
    int runs = static_cast<int>(kTotalMilliseconds / std::max(once.milliseconds, kTotalMilliseconds / kMostRuns));
    return runs > 1 ? repeat_on_board(split(line, " "), runs) : once;
  }
  return std::nullopt;
}

// The login shell may print something first, so only the last bytes of the output are the file.
void BundleRunner::download(const std::string& file, const fs::path& destination) {
  size_t size = std::strtoull(board_->ask({"wc", "-c", file}).output.c_str(), nullptr, 10);
  Coprocess reader(board_->session({"cat", file}).arguments);
  while (reader.read_more()) continue;
  if (reader.finish() != 0 || reader.output.size() < size) throw board_->connection_lost("");
  write_file(destination, std::string_view(reader.output).substr(reader.output.size() - size));
}

}  // namespace crosstorch
