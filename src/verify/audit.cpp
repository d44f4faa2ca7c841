#include "verify/audit.hpp"

#include <re2/re2.h>

#include "os/files.hpp"
#include "os/loader.hpp"
#include "os/tree.hpp"
#include "spec/version.hpp"

namespace crosstorch {
namespace {

constexpr size_t kMostShown = 10;

struct Sysroot {
  fs::path root;
  const Manifest& manifest;
  const Strings& build_paths;
  Loader loader;
  Strings files;
  Strings links;
  Strings damaged;
  std::map<std::string, ElfFile> binaries;
};

void scan(Sysroot& sysroot) {
  for (const auto& path : list_tree(sysroot.root)) {
    bool is_link = fs::is_symlink(sysroot.root / path);
    (is_link ? sysroot.links : sysroot.files).push_back(path);
    if (is_link || path.starts_with("usr/include/") || has(split(path, "/"), kDebugFiles)) continue;
    try {
      if (auto binary = read_elf(sysroot.root / path)) sysroot.binaries[path] = *binary;
    } catch (const Error&) {
      sysroot.damaged.push_back(path + " is damaged or truncated");
    }
  }
}

Strings check_architecture(const Sysroot& sysroot) {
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

Strings check_libraries(const Sysroot& sysroot) {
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

Strings check_symbol_versions(const Sysroot& sysroot) {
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

Strings check_links(const Sysroot& sysroot) {
  Strings findings;
  for (const auto& path : sysroot.links) {
    fs::path target = fs::read_symlink(sysroot.root / path);
    if (!stays_inside(fs::path(path).parent_path() / target)) {
      findings.push_back(fmt::format("{} leads outside, to {}", path, target));
    } else if (!resolve_in_root(sysroot.root, path)) {
      findings.push_back(fmt::format("{} leads to {}, which is missing", path, target));
    }
  }
  return findings;
}

// The places where people build. They catch a path also when the SDK is checked on another machine.
std::string build_path_in(const std::string& text, const Strings& known) {
  static const RE2 kBuildFolder(R"re((?:^|[\s"';=:]|-[IL])(/(?:home|root|tmp|var/tmp|build|Users)/[^\s"';]*))re");
  for (const auto& path : known) {
    if (contains(text, path + "/")) return path;
  }
  std::string found;
  RE2::PartialMatch(text, kBuildFolder, &found);
  return found;
}

Strings check_paths(const Sysroot& sysroot) {
  Strings findings;
  for (const auto& path : sysroot.files) {
    if (!path.ends_with(".cmake") && !path.ends_with(".pc")) continue;
    Strings lines = split(read_file(sysroot.root / path), "\n");
    std::erase_if(lines, [](const std::string& line) { return trim(line).starts_with('#'); });
    std::string found = build_path_in(join(lines, "\n"), sysroot.build_paths);
    if (!found.empty()) findings.push_back(fmt::format("{} names {}, a path of the build machine", path, found));
  }
  for (const auto& [path, binary] : sysroot.binaries) {
    for (const auto& entry : binary.run_paths) {
      if (entry.starts_with('$') || (entry.starts_with('/') && resolve_in_root(sysroot.root, entry))) continue;
      findings.push_back(fmt::format("{} has the run path {}, which is not in the SDK", path, entry));
    }
  }
  return findings;
}

CheckRecord summarise(const std::string& name, Strings findings) {
  if (size_t count = findings.size(); count > kMostShown) {
    findings.resize(kMostShown);
    findings.push_back(fmt::format("and {} more", count - kMostShown));
  }
  return {name, findings.empty() ? "passed" : "failed", join(findings, "\n")};
}

}  // namespace

std::vector<CheckRecord> audit(const fs::path& sdk, const Manifest& manifest, const Strings& build_paths) {
  Sysroot sysroot{sdk / "sysroot", manifest, build_paths, {sdk / "sysroot", manifest.target.triple}};
  scan(sysroot);
  return {summarise("audit.architecture", check_architecture(sysroot)),
          summarise("audit.libraries", check_libraries(sysroot)),
          summarise("audit.symbol-versions", check_symbol_versions(sysroot)),
          summarise("audit.links", check_links(sysroot)), summarise("audit.paths", check_paths(sysroot))};
}

}  // namespace crosstorch
