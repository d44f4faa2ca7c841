// Ways to run a program on the target's CPU.
#pragma once

#include <memory>

#include "device/remote_shell.hpp"
#include "os/process.hpp"
#include "toolchain/toolchain.hpp"

namespace crosstorch {

inline constexpr const char* kRunnerHelp =
    "qemu (the default), native, ssh://[USER@]HOST[:PORT], adb[:SERIAL], or qemu:ROOT with Android's files";

class Runner {
 public:
  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  // Says whether the CPU is real or emulated.
  virtual std::string description() const = 0;
  virtual bool is_emulated() const { return false; }
  // A local command that runs the program on the target's CPU with the SDK's libraries.
  virtual Command command(const fs::path& program, const Strings& arguments, StringMap environment) = 0;
  // Converts that command's result to the program's. Throws if the connection to the device failed.
  virtual ProcessResult finish(ProcessResult result) { return result; }
  // If Ctrl-C cannot reach the program by itself, returns a function that sends it SIGINT.
  virtual std::function<void()> ctrl_c_handler() { return {}; }
};

// `on` is the argument of --on. If it is empty, the result is the best available runner, or null if there is none.
// This also turns off core files for all later child processes.
std::unique_ptr<Runner> make_runner(const std::string& on, const fs::path& sdk, const Target& target,
                                    const HostTools& tools);

// Null unless this machine's own CPU can run the target's programs.
std::unique_ptr<Runner> make_native_runner(const fs::path& sdk, const Target& target);

// Throws unless the board has the target's architecture and system. `runs_on` describes the oldest release that will
// do.
void require_fitting_board(RemoteShell& board, const Target& target, const std::string& runs_on);

Error cannot_run(const Target& target);
void require_program_for(const Target& target, const fs::path& program);

}  // namespace crosstorch
