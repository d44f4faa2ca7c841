#include "binary/loader.hpp"
#include "os/tree.hpp"
#include "spec/version.hpp"
#include "toolchain/platform_sdk.hpp"
#include "verify/audit_parts.hpp"

namespace crosstorch {
namespace {

constexpr std::uint64_t kLargePageSize = 16384;

struct ElfRoot : Sysroot {
  explicit ElfRoot(const Sysroot& sysroot) : Sysroot(sysroot), loader(root, manifest.target.triple) {
    damaged = read_binaries([&](const std::string& path) {
      if (auto binary = read_elf(root / path)) binaries[path] = *binary;
    });
  }

  Loader loader;
  Strings damaged;
  ElfBinaries binaries;
};

Strings check_architecture(const ElfRoot& sysroot) {
  Strings findings = sysroot.damaged;
  auto expect = [&](const std::string& path, const std::string& arch) {
    if (arch != sysroot.manifest.target.arch)
      findings.push_back(fmt::format("{} is for {}, not {}", path, arch, sysroot.manifest.target.arch));
  };
  for (const auto& [path, binary] : sysroot.binaries) expect(path, binary.arch);
  for (const auto& path : sysroot.files) {
    for (const auto& arch : path.ends_with(".a") ? archive_arches(sysroot.root / path) : Strings{}) expect(path, arch);
  }
  if (sysroot.binaries.empty()) findings.emplace_back("the sysroot holds no binary at all");
  return findings;
}

Strings check_libraries(const ElfRoot& sysroot) {
  Strings findings;
  for (const auto& [path, binary] : sysroot.binaries) {
    Strings needed = binary.needed;
    if (!binary.interpreter.empty()) needed.push_back(binary.interpreter);
    for (const auto& name : needed) {
      auto found = sysroot.loader.find(name, path, binary);
      if (found ? sysroot.binaries.contains(*found) : has(sysroot.manifest.from_device, name)) continue;
      findings.push_back(fmt::format("{} needs {}, which is {}", path, name, found ? "not a library" : "missing"));
    }
  }
  return findings;
}

Strings check_symbol_versions(const ElfRoot& sysroot) {
  Strings findings;
  for (const auto& [path, binary] : sysroot.binaries) {
    for (const auto& [name, versions] : binary.needed_versions) {
      auto found = sysroot.loader.find(name, path, binary);
      if (!found || !sysroot.binaries.contains(*found)) continue;
      for (const auto& version : versions) {
        if (!has(sysroot.binaries.at(*found).defined_versions, version)) {
          findings.push_back(fmt::format("{} needs {}, which {} does not define", path, version, name));
        } else if (version.starts_with("GLIBC_2") &&
                   std::is_gt(compare_versions(version.substr(6), sysroot.manifest.glibc))) {
          findings.push_back(fmt::format("{} needs {}, above the floor of {}", path, version, sysroot.manifest.glibc));
        }
      }
    }
  }
  return findings;
}

Strings check_run_paths(const ElfRoot& sysroot) {
  Strings findings;
  for (const auto& [path, binary] : sysroot.binaries) {
    for (const auto& entry : sysroot.from_apt.contains(path) ? Strings{} : binary.run_paths) {
      if (entry.starts_with('$') || (entry.starts_with('/') && resolve_in_root(sysroot.root, entry))) continue;
      findings.push_back(fmt::format("{} has the run path {}, which is not in the SDK", path, entry));
    }
  }
  return findings;
}

Strings check_page_size(const ElfRoot& sysroot) {
  Strings findings;
  for (const auto& [path, binary] : sysroot.binaries) {
    if (!binary.loadable || binary.page_size >= kLargePageSize) continue;
    findings.push_back(fmt::format("{} is aligned for {} KB pages, not 16 KB", path, binary.page_size / 1024));
  }
  return findings;
}

// With two C++ runtimes in a process, an exception or a std::string from one library breaks in another.
Strings check_one_runtime(const ElfRoot& sysroot) {
  Strings findings;
  for (const auto& [path, binary] : sysroot.binaries) {
    if (!binary.loadable || binary.soname == kSharedLibcxx || has(binary.needed, kSharedLibcxx)) continue;
    bool has_runtime = false;
    visit_symbol_names(sysroot.root / path, [&](std::string_view name) {
      has_runtime |= name == "__cxa_throw" || name == "__gxx_personality_v0" || name.starts_with("_ZNSt");
    });
    if (has_runtime) findings.push_back(fmt::format("{} has a C++ runtime other than {}", path, kSharedLibcxx));
  }
  return findings;
}

// The system installs only the files of an app that are called lib*.so.
Strings check_app_names(const ElfRoot& sysroot) {
  Strings findings;
  for (const auto& [path, binary] : sysroot.binaries) {
    if (binary.soname.empty() || glob_matches("lib*.so", binary.soname)) continue;
    findings.push_back(fmt::format("{} is called {}, and an app's libraries must be lib*.so", path, binary.soname));
  }
  return findings;
}

}  // namespace

AuditResults audit_elf(const Sysroot& sysroot) {
  ElfRoot root(sysroot);
  AuditResults results = {{"audit.architecture", check_architecture(root)}, {"audit.libraries", check_libraries(root)}};
  static const std::map<std::string, Strings (*)(const ElfRoot&)> kPlatformChecks = {
      {"audit.app-names", check_app_names},
      {"audit.one-runtime", check_one_runtime},
      {"audit.page-size", check_page_size},
      {"audit.symbol-versions", check_symbol_versions}};
  const Platform& platform = root.manifest.target.platform;
  for (const auto& name : platform.audits) {
    if (!kPlatformChecks.contains(name))
      throw bad_input(fmt::format("the platform {} names the unknown audit '{}'", platform.name, name));
    results.push_back({name, kPlatformChecks.at(name)(root)});
  }
  if (auto findings = check_instructions(root, root.binaries)) results.push_back({kInstructionsCheck, *findings});
  results.push_back({kPathsCheck, check_run_paths(root)});
  return results;
}

}  // namespace crosstorch
