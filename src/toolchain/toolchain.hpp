// The programs of the build machine, and the CMake toolchain file that points them at a sysroot.
#pragma once

#include <string>

#include "os/process.hpp"
#include "spec/data_folders.hpp"
#include "spec/target.hpp"
#include "toolchain/cuda_toolkit.hpp"
#include "toolchain/platform_sdk.hpp"
#include "toolchain/vendor_gcc.hpp"

namespace crosstorch {

// The template that, at the end of a toolchain file, makes the target's flags survive a replaced CMAKE_CXX_FLAGS.
inline constexpr const char* kKeepFlags = "keep_flags.cmake";

// A path is empty if the program is not installed.
struct HostTools {
  // `cmake` is the newest one in `cmake_range`.
  static HostTools find(const Target& target, const std::optional<VendorGcc>& vendor = {},
                        const std::string& cmake_range = "");

  // Whether clang, its linker and its archiver are all there.
  bool has_llvm() const { return !(clang.empty() || clangxx.empty() || linker.empty() || archiver.empty()); }
  // A clean environment whose PATH has Ninja, QEMU, clang, and its linker and archiver.
  StringMap environment() const;
  // A text that identifies the compiler of the target's code, for cache keys.
  std::string target_compiler() const;

  fs::path cmake;
  fs::path ninja;
  fs::path clang;
  fs::path clangxx;
  fs::path linker;
  fs::path archiver;
  fs::path objcopy;
  fs::path dsymutil;
  fs::path gfortran;
  fs::path python;
  fs::path qemu;
  std::optional<VendorGcc> vendor;     // If set, it compiles the target's code instead of clang.
  std::optional<CudaToolkit> toolkit;  // Set only if the plan uses a toolkit.
  std::optional<PlatformSdk> platform_sdk;
};

// The first line that the program prints for --version.
std::string identify(const fs::path& program);

// The command prefix that starts a program of the target under QEMU. Empty if the target names no CPU model or QEMU is
// not installed.
Strings emulator_command(const HostTools& tools, const Target& target, const fs::path& sysroot);

// The text of a toolchain.cmake for the folder `sysroot` beside it.
std::string toolchain_file(const DataFolders& data, const HostTools& tools, const Target& target,
                           const Strings& more_flags = {});
// The values of the @names@ in the toolchain file and in the other templates.
StringMap toolchain_values(const DataFolders& data, const HostTools& tools, const Target& target);
// The scripts for the folder `bin` beside the toolchain file, by name. They run the compilers and their tools for the
// sysroot.
StringMap compiler_scripts(const DataFolders& data, const HostTools& tools, const Target& target);
// These two do the work of toolchain_file() and compiler_scripts() for a caller that already has toolchain_values().
std::string fill_toolchain_file(const DataFolders& data, const Target& target, const StringMap& values);
StringMap fill_compiler_scripts(const DataFolders& data, const HostTools& tools, const Target& target,
                                const StringMap& common);
// The data folder of the target's platform.
fs::path system_folder(const Target& target);

}  // namespace crosstorch
