#include "toolchain/toolchain.hpp"

#include "os/files.hpp"
#include "os/machine.hpp"
#include "os/tree.hpp"
#include "spec/recipe.hpp"
#include "toolchain/fetched_tools.hpp"
#include "toolchain/host_programs.hpp"

namespace crosstorch {
namespace {

fs::path first_of(const Strings& names) {
  for (const auto& name : names) {
    if (auto path = find_host_program(name)) return *path;
  }
  return {};
}

// A program of the same LLVM as that clang: beside its name, beside the file that the name leads to, or else any.
fs::path llvm_program(const fs::path& clangxx, const std::string& name) {
  std::string suffix = llvm_suffix_of(clangxx);
  if (!clangxx.empty()) {
    if (auto beside = find_program(name + suffix, clangxx.parent_path())) return *beside;
    if (auto beside = find_program(name, fs::canonical(clangxx).parent_path())) return *beside;
  }
  return first_of({name + suffix, name});
}

HostTools llvm_of(const fs::path& clangxx) {
  const HostRules& host = host_platform().host;
  return {.clang = clangxx.empty() ? fs::path() : llvm_program(clangxx, "clang"),
          .clangxx = clangxx,
          .linker = llvm_program(clangxx, host.linker),
          .archiver = llvm_program(clangxx, host.archiver),
          .objcopy = llvm_program(clangxx, "llvm-objcopy"),
          .dsymutil = llvm_program(clangxx, "dsymutil")};
}

// The machine's own LLVM if it is complete, and otherwise the one in the cache.
HostTools choose_llvm() {
  static const fs::path kOwnClang = choose_clang(program_folders(), host_platform().host);
  HostTools own = llvm_of(kOwnClang);
  fs::path fetched = own.has_llvm() ? fs::path() : fetched_compiler_folder();
  return fetched.empty() ? own : llvm_of(choose_clang({fetched}, host_platform().host));
}

fs::path choose_qemu(const std::string& name) {
  fs::path own = first_of({name, name + "-static"});
  return own.empty() ? find_program(name, fetched_emulator_folder()).value_or("") : own;
}

std::string quoted_list(const Strings& flags) { return '"' + join(flags, " ") + '"'; }

// The compiler that proved the SDK is preferred, but the SDK stays usable on a machine with another clang.
std::string compiler_names(const fs::path& found, const std::string& plain) {
  return found.empty() || found.filename() == plain ? plain : found.filename().string() + " " + plain;
}

fs::path compiler_folder(const DataFolders& data, const HostTools& tools) {
  return data.require(fs::path("compilers") / (tools.vendor ? kGcc : kClang));
}

}  // namespace

HostTools HostTools::find(const Target& target, const std::optional<VendorGcc>& vendor,
                          const std::string& cmake_range) {
  bool has_fortran = vendor && vendor->programs.contains("gfortran");
  HostTools tools = choose_llvm();
  tools.cmake = choose_cmake(program_folders(), cmake_range);
  tools.ninja = first_of({"ninja"});
  tools.gfortran = has_fortran ? fs::path(vendor->programs.at("gfortran")) : first_of({target.triple + "-gfortran"});
  tools.python = first_of({"python3"});
  tools.qemu = choose_qemu("qemu-" + target.arch_names.qemu);
  tools.vendor = vendor;
  return tools;
}

StringMap HostTools::environment() const {
  StringMap variables = clean_environment();
  Strings folders = split(variables.at("PATH"), ":");
  // The toolchain file finds clang by its name, which an older one in the system's folders may have too.
  if (!clang.empty() && find_program(clang.filename(), variables.at("PATH")).value_or(clang) != clang)
    folders.insert(folders.begin(), clang.parent_path());
  // CMake is started by its path. Its folder is left out, because it may be that of a conda environment.
  for (const auto& program : {ninja, clang, linker, archiver, qemu}) {
    if (!program.empty() && !has(folders, program.parent_path().native())) folders.push_back(program.parent_path());
  }
  variables["PATH"] = join(folders, ":");
  return variables;
}

std::string HostTools::target_compiler() const {
  if (platform_sdk && !platform_sdk->compiler.empty()) return identify(platform_sdk->compiler);
  if (!vendor) return identify(clang);
  return join({identify(vendor->programs.at("cxx")), vendor->programs.at("cxx"), vendor->sysroot}, " ");
}

std::string identify(const fs::path& program) {
  ProcessResult result = capture({{program, "--version"}});
  if (!result.ok()) throw failure(fmt::format("{} does not run: {}", program, trim(result.output)));
  return result.output.substr(0, result.output.find('\n'));
}

Strings emulator_command(const HostTools& tools, const Target& target, const fs::path& sysroot) {
  if (tools.qemu.empty() || target.qemu_cpu.empty() || !target.platform.uses_glibc) return {};
  return {tools.qemu, "-cpu", target.qemu_cpu, "-L", sysroot};
}

StringMap toolchain_values(const DataFolders& data, const HostTools& tools, const Target& target) {
  Strings link_flags = tools.vendor ? Strings{} : target.platform.link_flags;
  append(link_flags, target.link_flags);
  StringMap values = {{"arch", target.arch},
                      {"processor", target.arch_names.cmake},
                      {"triple", target.triple},
                      {"os_version", target.os_version},
                      {"app_abi", target.arch_names.app_abi},
                      {"kit", tools.platform_sdk ? tools.platform_sdk->folder : ""},
                      {"llvm_suffix", llvm_suffix_of(tools.clangxx)},
                      {"c_compilers", compiler_names(tools.clang, "clang")},
                      {"cxx_compilers", compiler_names(tools.clangxx, "clang++")},
                      {"clang_target", tools.vendor ? "" : target.triple},
                      {"cpu_flags", quoted_list(target.cpu_flags)},
                      {"link_flags", quoted_list(link_flags)}};
  values["compiler"] = fill_names(read_file(compiler_folder(data, tools) / "compiler.cmake"), values);
  values["packages"] = data.fill_template("packages.cmake", values);
  return values;
}

std::string toolchain_file(const DataFolders& data, const HostTools& tools, const Target& target,
                           const Strings& more_flags) {
  Target flagged = target;
  append(flagged.cpu_flags, more_flags);
  return fill_toolchain_file(data, target, toolchain_values(data, tools, flagged));
}

std::string fill_toolchain_file(const DataFolders& data, const Target& target, const StringMap& values) {
  return fill_names(read_file(data.require(target.platform.toolchain_file)), values);
}

StringMap compiler_scripts(const DataFolders& data, const HostTools& tools, const Target& target) {
  return fill_compiler_scripts(data, tools, target, toolchain_values(data, tools, target));
}

StringMap fill_compiler_scripts(const DataFolders& data, const HostTools& tools, const Target& target,
                                const StringMap& common) {
  StringMap values = tools.vendor ? tools.vendor->programs : StringMap{};
  values.insert({{"sysroot", tools.vendor ? tools.vendor->sysroot : ""},
                 {"clang", tools.clang.empty() ? "clang" : tools.clang.filename()},
                 {"cpu_flags", shell_line(target.cpu_flags)},
                 {"link_flags", shell_line(target.link_flags)}});
  values.insert(common.begin(), common.end());
  std::vector<fs::path> folders = {compiler_folder(data, tools) / "bin"};
  if (auto more = data.find(system_folder(target) / "bin")) folders.push_back(*more);
  StringMap scripts;
  for (const auto& [name, file] : overlay(folders)) scripts[name] = fill_names(read_file(file), values);
  return scripts;
}

fs::path system_folder(const Target& target) { return fs::path("systems") / target.os; }

}  // namespace crosstorch
