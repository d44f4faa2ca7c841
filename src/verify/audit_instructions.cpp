// An extension counts as missing if the assembler refuses it with the target's `cpu_flags` and the emulated CPU does
// not list it. The check is absent for x86-64, RISC-V and macOS, and for an AArch64 target that has neither a known
// `qemu_cpu` nor `-mcpu=`.
//
// A library may contain newer instructions in kernels that it chooses at run time, so the check fails only in these
// cases:
//   1.  Every path through one of the library's initialisers executes a missing instruction, or enters a function that
//       uses ARMv8.1 atomics without a fallback.
//   2.  The library has such a function, and has no way to query the CPU's features.
//   3.  At least 8 functions that were compiled for ARMv8.0 call such a function on every path. This happens when the
//       linker takes an inline function from a file that was compiled for a newer CPU.
//
// The check does not examine static libraries, programs, plug-ins and other libraries in subfolders that nothing needs,
// code without unwind entries, code that is generated at run time, or calls through pointers. SIMD extensions, such as
// SVE and the dot product, count only in case 1. A wrong test for a CPU feature is found only by running the code.
// `data/device/instructions.toml` holds the encodings and the exemptions.
#include <set>

#include "binary/loader.hpp"
#include "os/machine.hpp"
#include "os/tree.hpp"
#include "verify/audit_parts.hpp"
#include "verify/illegal.hpp"
#include "verify/unguarded.hpp"

namespace crosstorch {
namespace {

// The libraries that the loader finds by name, and those that they need. Other folders hold plugins and builds for
// later CPUs, which a program or the loader chooses at run time.
Strings libraries_for_every_cpu(const Sysroot& sysroot, const ElfBinaries& binaries) {
  const std::string& triple = sysroot.manifest.target.triple;
  const Strings folders = {"lib", "lib64", "lib/" + triple, "usr/lib", "usr/lib64", "usr/lib/" + triple};
  std::set<std::string> libraries;
  auto add = [&](const std::string& path) {
    auto binary = binaries.find(path);
    if (binary != binaries.end() && binary->second.loadable && binary->second.arch == sysroot.manifest.target.arch)
      return libraries.insert(path).second;
    return false;
  };
  Strings pending;
  for (const Strings* paths : {&sysroot.files, &sysroot.links}) {
    for (const auto& path : *paths) {
      if (has(folders, path.substr(0, path.rfind('/'))))
        pending.push_back(resolve_in_root(sysroot.root, path).value_or(""));
    }
  }
  Loader loader(sysroot.root, triple);
  while (!pending.empty()) {
    std::string path = pending.back();
    pending.pop_back();
    if (!add(path)) continue;
    for (const auto& name : binaries.at(path).needed)
      pending.push_back(loader.find(name, path, binaries.at(path)).value_or(""));
  }
  return {libraries.begin(), libraries.end()};
}

std::string find_in_library(const Sysroot& sysroot, const std::string& path, const InstructionSet& instructions) {
  auto found = find_unguarded(read_elf_code(sysroot.root / path), instructions);
  if (!found) return {};
  std::uint32_t word = found->word;
  IllegalInstruction illegal{
      .bytes = fmt::format("{:02x}{:02x}{:02x}{:02x}", word & 0xff, word >> 8 & 0xff, word >> 16 & 0xff, word >> 24),
      .offset = fmt::format("{:x}", found->address),
      .function = function_name_at(sysroot.root / path, found->address),
      .file = path};
  return fmt::format("{}, and {}", describe_illegal(illegal, sysroot.manifest.target, sysroot.tools), found->evidence);
}

}  // namespace

std::optional<Strings> check_instructions(const Sysroot& sysroot, const ElfBinaries& binaries) {
  auto instructions = InstructionSet::of(sysroot.manifest.target, sysroot.data, sysroot.tools);
  if (!instructions) return std::nullopt;
  Strings libraries = libraries_for_every_cpu(sysroot, binaries);
  Strings findings(libraries.size());
  in_parallel(libraries.size(), usable_cores(),
              [&](size_t i) { findings[i] = find_in_library(sysroot, libraries[i], *instructions); });
  std::erase(findings, "");
  return findings;
}

}  // namespace crosstorch
