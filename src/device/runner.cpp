#include "device/runner.hpp"

#include <sys/resource.h>

#include "binary/binary.hpp"
#include "bundle/bundle.hpp"
#include "bundle/page_size.hpp"
#include "device/remote_shell.hpp"
#include "os/machine.hpp"
#include "os/tree.hpp"
#include "sdk/emulated_cpu.hpp"
#include "spec/version.hpp"

namespace crosstorch {
namespace {

constexpr std::string_view kSystemRootPrefix = "qemu:";

// Removes the variables that would load the build machine's libraries or select another CPU model.
StringMap without_overrides(StringMap environment) {
  std::erase_if(environment, [](const auto& variable) {
    return has({"LD_LIBRARY_PATH", "LD_PRELOAD", "QEMU_CPU", "QEMU_LD_PREFIX"}, variable.first);
  });
  return environment;
}

class QemuRunner : public Runner {
 public:
  QemuRunner(Strings emulator, std::string cpu) : emulator_(std::move(emulator)), cpu_(std::move(cpu)) {}

  std::string description() const override { return fmt::format("an emulated {} (QEMU)", cpu_); }
  bool is_emulated() const override { return true; }

  Command command(const fs::path& program, const Strings& arguments, StringMap environment) override {
    Strings words = emulator_;
    words.push_back(program);
    append(words, arguments);
    return {words, without_overrides(std::move(environment))};
  }

 private:
  Strings emulator_;
  std::string cpu_;
};

// For a platform whose loader and C library are not in the SDK. They come from a copy of a device's files.
class SystemRootRunner : public Runner {
 public:
  SystemRootRunner(const fs::path& root, const fs::path& sdk, Target target, const HostTools& tools) {
    const Platform& platform = target.platform;
    if (platform.root_loader.empty())
      throw bad_input(fmt::format("an SDK for {} does not take a system root", target.os), "drop --on");
    if (!fs::is_regular_file(root / platform.root_loader)) {
      throw bad_input(fmt::format("{} has no {}", root, platform.root_loader),
                      "name the folder that has the files of a device or of a system image");
    }
    if (auto loader = read_elf(root / platform.root_loader); !loader || loader->arch != target.arch)
      throw bad_input(fmt::format("{} is not a loader for {}", root / platform.root_loader, target.arch));
    if (target.qemu_cpu.empty() && platform.root_cpus.contains(target.arch))
      target.qemu_cpu = platform.root_cpus.at(target.arch);
    if (target.qemu_cpu.empty() || tools.qemu.empty()) {
      target.platform.run_help.clear();
      throw cannot_run(target);
    }
    // The description of the CPU is added to a folder of links, so that the user's root is not changed.
    const fs::path linked_root = scratch_.path() / "root";
    write_emulated_cpu(linked_root, target, DataFolders::standard());
    for (const auto& name : list_folder(root)) {
      if (!has({"dev", "proc", "sys"}, name)) make_link(linked_root / name, fs::absolute(root) / name);
    }
    const fs::path libraries = scratch_.path() / "libraries";
    make_link(libraries, fs::absolute(sdk) / "sysroot/usr/lib" / target.triple);
    qemu_ = std::make_unique<QemuRunner>(
        Strings{tools.qemu, "-cpu", target.qemu_cpu, "-L", linked_root, "-E", "LD_LIBRARY_PATH=" + libraries.string()},
        split(target.qemu_cpu, ",").front());
  }

  std::string description() const override { return qemu_->description() + " with a system root"; }
  bool is_emulated() const override { return true; }

  Command command(const fs::path& program, const Strings& arguments, StringMap environment) override {
    return qemu_->command(program, arguments, std::move(environment));
  }

 private:
  TemporaryFolder scratch_;
  std::unique_ptr<QemuRunner> qemu_;
};

// Starts the program through the SDK's loader, so that the machine's glibc is not used.
class NativeRunner : public Runner {
 public:
  NativeRunner(fs::path sysroot, std::string multiarch)
      : sysroot_(std::move(sysroot)), multiarch_(std::move(multiarch)) {}

  std::string description() const override { return fmt::format("this machine's real {} CPU", host_arch()); }

  Command command(const fs::path& program, const Strings& arguments, StringMap environment) override {
    Strings words;
    if (auto binary = read_elf(program); binary && !binary->interpreter.empty()) {
      auto loader = resolve_in_root(sysroot_, binary->interpreter);
      if (!loader) throw failure(fmt::format("the SDK has no {}, the loader of {}", binary->interpreter, program));
      if (size_t at = sysroot_.native().find_first_of(":;"); at != std::string::npos) {
        throw bad_input(fmt::format("the path {} has the character '{}', at which the loader splits its search path",
                                    sysroot_, sysroot_.native()[at]),
                        "move the SDK");
      }
      words = {sysroot_ / *loader, "--inhibit-cache", "--library-path",
               fmt::format("{0}/usr/lib/{1}:{0}/usr/lib", sysroot_, multiarch_)};
    }
    words.push_back(program);
    append(words, arguments);
    return {words, without_overrides(std::move(environment))};
  }

 private:
  fs::path sysroot_;
  std::string multiarch_;
};

// Sets a search path, so that the program finds the SDK's libraries even after the SDK has moved.
class MacRunner : public Runner {
 public:
  explicit MacRunner(fs::path libraries) : libraries_(std::move(libraries)) {}

  std::string description() const override { return fmt::format("this Mac's real {} CPU", host_arch()); }

  Command command(const fs::path& program, const Strings& arguments, StringMap environment) override {
    Strings words = {program};
    append(words, arguments);
    environment["DYLD_FALLBACK_LIBRARY_PATH"] = libraries_;
    return {words, environment};
  }

 private:
  fs::path libraries_;
};

// Uploads the program as a bundle, so that the board's own libraries are not used.
class RemoteRunner : public Runner {
 public:
  RemoteRunner(const std::string& address, Sdk sdk) : sdk_(std::move(sdk)), shell_(address, DataFolders::standard()) {
    require_fitting_board(shell_, sdk_.manifest.target, sdk_.manifest.runs_on);
  }

  std::string description() const override {
    return fmt::format("the real {} CPU of {}", sdk_.manifest.target.arch, shell_.name());
  }

  // The program gets the board's environment.
  Command command(const fs::path& program, const Strings& arguments, StringMap /*environment*/) override {
    if (program != uploaded_) upload(program);
    Strings words = {folder_ / "files" / program.filename()};
    append(words, arguments);
    return shell_.job(folder_, words);
  }

  ProcessResult finish(ProcessResult result) override {
    shell_.confirm_job_status(result.status);
    return result;
  }

  std::function<void()> ctrl_c_handler() override {
    return [this] { shell_.ask({"interrupt_program"}); };
  }

 private:
  void upload(const fs::path& program) {
    TemporaryFolder scratch;
    ArchiveEntries entries = runnable_entries(sdk_, program, scratch.path());
    std::uint64_t page_size = std::strtoull(shell_.ask({"page_size"}).output.c_str(), nullptr, 10);
    if (std::string problem = page_size_problem(entries, page_size); !problem.empty()) {
      throw Error(Exit::kCannotRun, fmt::format("{}, which {} has", problem, shell_.name()),
                  sdk_.manifest.target.arch_names.page_help);
    }
    std::uintmax_t kilobytes = 1024;
    for (const auto& [path, entry] : entries) kilobytes += entry.file.empty() ? 0 : fs::file_size(entry.file) / 1024;
    if (folder_.empty()) folder_ = shell_.make_folder(kilobytes);
    shell_.upload(entries, folder_ / "files");
    uploaded_ = program;
  }

  Sdk sdk_;
  RemoteShell shell_;
  fs::path folder_;  // On the board.
  fs::path uploaded_;
};

Strings missing_cpu_features(const Target& target) {
  if (target.arch != host_arch()) return {};
  Strings lacking = target.cpu_features;
  std::erase_if(lacking, [listed = host_cpu_features()](const std::string& feature) { return has(listed, feature); });
  return lacking;
}

// After a crash QEMU would leave two core files in the current folder: its own and the program's.
void forbid_core_files() {
  rlimit limit{};
  getrlimit(RLIMIT_CORE, &limit);
  limit.rlim_cur = 0;
  setrlimit(RLIMIT_CORE, &limit);
}

}  // namespace

void require_fitting_board(RemoteShell& board, const Target& target, const std::string& runs_on) {
  Arch kernel = find_arch(trim(board.ask({"uname", "-m"}).output));
  StringPairs facts = {{kernel.runs(target.arch) ? target.arch : kernel.name, target.arch}, {board.os(), target.os}};
  for (const auto& [found, wanted] : facts) {
    if (found == wanted) continue;
    throw Error(Exit::kCannotRun, fmt::format("{} is {}, and {} is {}", board.name(), found, target.name, wanted),
                fmt::format("crosstorch probe {} prints a target file for it", shell_word(board.name())));
  }
  std::string version = target.platform.uses_glibc ? "" : trim(board.ask({"os_version"}).output);
  if (!is_version(version) || !is_older(version, target.os_version)) return;
  throw Error(Exit::kCannotRun, fmt::format("{} is at {}, and the SDK needs {}", board.name(), version, runs_on),
              expand(target.platform.lower_version_help, {{"version", version}}));
}

std::unique_ptr<Runner> make_native_runner(const fs::path& sdk, const Target& target) {
  if (target.os != host_os() || target.arch != host_arch() || !missing_cpu_features(target).empty()) return nullptr;
  if (target.platform.format == BinaryFormat::kMachO)
    return std::make_unique<MacRunner>(sdk / "sysroot/usr/lib" / target.triple);
  return std::make_unique<NativeRunner>(sdk / "sysroot", target.triple);
}

std::unique_ptr<Runner> make_runner(const std::string& on, const fs::path& sdk, const Target& target,
                                    const HostTools& tools) {
  forbid_core_files();
  if (is_board(on)) return std::make_unique<RemoteRunner>(on, Sdk::open(sdk));
  if (on.starts_with(kSystemRootPrefix))
    return std::make_unique<SystemRootRunner>(on.substr(kSystemRootPrefix.size()), sdk, target, tools);
  const Strings known = {"qemu", "qemu:ROOT", "native", "ssh://HOST", "adb"};
  if (!on.empty() && !has(known, on)) throw bad_input(fmt::format("--on does not know '{}'", on), suggest(on, known));
  Strings emulator = emulator_command(tools, target, sdk / "sysroot");
  if (on != "native" && !emulator.empty())
    return std::make_unique<QemuRunner>(emulator, split(target.qemu_cpu, ",").front());
  if (on == "qemu") throw cannot_run(target);
  // This machine's CPU may accept instructions that the target's does not. So it is used only on request, if the target
  // names no CPU model, or if this machine is the target.
  if (auto native = make_native_runner(sdk, target);
      native && (on == "native" || target.qemu_cpu.empty() || target.name == kNativeTarget))
    return native;
  if (on.empty()) return nullptr;
  if (target.os != host_os()) throw cannot_run(target);
  Strings lacking = missing_cpu_features(target);
  if (!lacking.empty())
    throw Error(Exit::kCannotRun, fmt::format("this CPU lacks {}, which {} needs", join(lacking, ", "), target.name),
                "drop --on native");
  throw Error(Exit::kCannotRun, fmt::format("this machine is {}, and {} is {}", host_arch(), target.name, target.arch),
              "drop --on native");
}

Error cannot_run(const Target& target) {
  std::string lacking = join(missing_cpu_features(target), ", ");
  std::string help = "the target names no qemu_cpu; add one, or use --on";
  if (!lacking.empty()) help = fmt::format("this CPU lacks {}; use --on with a machine that has it", lacking);
  if (!target.qemu_cpu.empty())
    help = fmt::format("qemu-{} is missing: sudo apt-get install qemu-user", target.arch_names.qemu);
  if (!target.platform.run_help.empty()) help = target.platform.run_help;
  return {Exit::kCannotRun, fmt::format("there is no way to run programs for {} here", target.name), help};
}

void require_program_for(const Target& target, const fs::path& program) {
  if (!fs::is_regular_file(program)) throw bad_input(fmt::format("{} is not a file", program));
  auto binary = read_binary(program, target.platform.format, target.arch);
  std::string arch = binary && binary->loadable ? binary->arch : "";
  if (arch == target.arch) return;
  std::string other = target.platform.format == BinaryFormat::kMachO ? "not a Mach-O program" : "not an ELF program";
  throw bad_input(fmt::format("{} is {}, and the SDK is for {}", program,
                              arch.empty() ? other : "a program for " + arch, target.arch),
                  "build it with cmake --toolchain SDK/toolchain.cmake");
}

}  // namespace crosstorch
