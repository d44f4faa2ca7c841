#include "toolchain/missing_tools.hpp"

#include "os/machine.hpp"
#include "spec/version.hpp"
#include "toolchain/host_programs.hpp"

namespace crosstorch {
namespace {

// The suffix of the packages of the usual clang if apt offers them, and otherwise of the newest that it offers.
std::string offered_llvm_suffix() {
  const HostRules& host = host_platform().host;
  Strings names;
  if (find_host_program("apt-cache")) names = split(capture({{"apt-cache", "pkgnames", "clang-"}}).output, "\n");
  std::string newest;
  for (const auto& name : names) {
    std::string number = name.substr(name.find('-') + 1);
    if (number == host.usual_clang) return "-" + number;
    if (is_version(number) && (newest.empty() || is_older(newest, number))) newest = number;
  }
  return "-" + (newest.empty() || is_older(newest, host.oldest_clang) ? host.usual_clang : newest);
}

std::string missing_clang() {
  std::vector<HostProgram> others = find_clangs(program_folders());
  const std::string& oldest = host_platform().host.oldest_clang;
  if (others.empty() || !is_older(others.front().version, oldest)) return "clang";
  return fmt::format("clang {} or later ({} is {})", oldest, others.front().path, others.front().version);
}

}  // namespace

void MissingTools::need(bool installed, const std::string& program, const std::string& package) {
  if (installed) return;
  programs_.push_back(program);
  if (!has(packages_, package)) packages_.push_back(package);
}

void MissingTools::need_cmake(const HostTools& tools) {
  need(!tools.cmake.empty(), "cmake", "cmake");
  need(!tools.ninja.empty(), "ninja", "ninja-build");
}

void MissingTools::need_compiler(const HostTools& tools) {
  need_cmake(tools);
  if (tools.clang.empty() || tools.clangxx.empty()) need_llvm(tools, false, missing_clang(), "clang");
  need_llvm(tools, !tools.linker.empty(), "lld", "lld");
  need_llvm(tools, !tools.archiver.empty(), "llvm-ar", "llvm");
}

void MissingTools::need_llvm(const HostTools& tools, bool installed, const std::string& program,
                             const std::string& package) {
  if (installed) return;
  need(false, program, package + (tools.clangxx.empty() ? offered_llvm_suffix() : llvm_suffix_of(tools.clangxx)));
}

void MissingTools::report() const {
  if (programs_.empty()) return;
  const std::string& help = host_platform().host.install_help;
  throw failure("this machine lacks " + join(programs_, ", "),
                help.empty() ? "sudo apt-get install " + join(packages_, " ") : help);
}

void require_compiler(const HostTools& tools) {
  MissingTools missing;
  missing.need_compiler(tools);
  missing.report();
}

}  // namespace crosstorch
