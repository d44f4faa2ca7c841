#include "deploy/bundle_runner.hpp"

#include "device/runner.hpp"
#include "os/coprocess.hpp"
#include "os/tree.hpp"
#include "sdk/emulated_cpu.hpp"

namespace crosstorch {
namespace {

constexpr std::uintmax_t kOutputKilobytes = 50000;

}  // namespace

BundleRunner::BundleRunner(std::string on, Target target, const DataFolders& data)
    : on_(std::move(on)), target_(std::move(target)), data_(&data) {
  if (!is_board(on_)) {
    auto runner = make_runner(on_, {}, target_, HostTools::find(target_));
    if (!runner) throw cannot_run(target_);
    description_ = runner->description();
    return;
  }
  board_ = std::make_unique<RemoteShell>(on_, data);
  if (Arch arch = find_arch(trim(board_->ask({"uname", "-m"}).output)); !arch.runs(target_.arch)) {
    throw Error(Exit::kCannotRun, fmt::format("{} is {}, and {} is {}", on_, arch.name, target_.name, target_.arch),
                fmt::format("crosstorch probe {} prints a target file for it", shell_word(on_)));
  }
  description_ = fmt::format("the real {} CPU of {}", target_.arch, on_);
}

ProcessResult BundleRunner::run(const InferRun& job, const Sdk& sdk) {
  return board_ ? run_on_board(job) : run_here(job, sdk);
}

ProcessResult BundleRunner::run_here(const InferRun& job, const Sdk& sdk) const {
  TemporaryFolder empty_sdk;
  write_emulated_cpu(empty_sdk.path() / "sysroot", target_, *data_);
  bool has_loader = present(job.bundle / "lib/ld.so");
  auto runner = make_runner(on_, has_loader ? empty_sdk.path() : sdk.folder, target_, HostTools::find(target_));
  Command command =
      runner->command(job.bundle / "infer", {"--calls", job.calls, "-o", job.outputs}, clean_environment());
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

  Command command =
      board_->job(board_folder_, {files + "/bundle/infer", "--calls", files + "/calls", "-o", files + "/outputs"});
  command.timeout_seconds = job.timeout_seconds;
  ProcessResult result = capture(command);
  if (!result.timed_out) board_->confirm_job_status(result.status);
  if (!result.ok()) return result;
  for (const auto& name : split(board_->ask({"ls", files + "/outputs"}).output, "\r\n")) {
    if (is_plain(name, ".") && stays_inside(name))
      download(fmt::format("{}/outputs/{}", files, name), job.outputs / name);
  }
  return result;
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
