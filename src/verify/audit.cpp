#include "verify/audit.hpp"

#include <re2/re2.h>

#include "layers/kept_objects.hpp"
#include "os/files.hpp"
#include "os/tree.hpp"
#include "sdk/file_list.hpp"
#include "verify/audit_parts.hpp"

namespace crosstorch {
namespace {

constexpr size_t kMostShown = 10;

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

// The usual build folders are searched for too, because `known` has only the paths of the machine that runs the audit.
std::string build_path_in(const std::string& text, const Strings& known, bool is_from_apt) {
  static const RE2 kBuildFolder(R"re((?:^|[\s"';=:]|-[IL])(/(?:home|root|tmp|var/tmp|build|Users)/[^\s"';]*))re");
  for (const auto& path : known) {
    if (contains(text, path + "/")) return path;
  }
  std::string found;
  if (!is_from_apt) RE2::PartialMatch(text, kBuildFolder, &found);
  return found;
}

Strings check_paths(const Sysroot& sysroot, const Strings& build_paths) {
  Strings findings;
  for (const auto& path : sysroot.files) {
    if (!path.ends_with(".cmake") && !path.ends_with(".pc")) continue;
    Strings lines = split(read_file(sysroot.root / path), "\n");
    std::erase_if(lines, [](const std::string& line) { return trim(line).starts_with('#'); });
    std::string found = build_path_in(join(lines, "\n"), build_paths, sysroot.from_apt.contains(path));
    if (!found.empty()) findings.push_back(fmt::format("{} names {}, a path of the build machine", path, found));
  }
  return findings;
}

CheckRecord summarise(AuditResult result) {
  auto& [name, findings, could_run] = result;
  if (size_t count = findings.size(); count > kMostShown) {
    findings.resize(kMostShown);
    findings.push_back(fmt::format("and {} more", count - kMostShown));
  }
  return {name, !could_run ? kNotRun : findings.empty() ? "passed" : "failed", join(findings, "\n")};
}

}  // namespace

Strings Sysroot::read_binaries(const std::function<void(const std::string&)>& read) const {
  Strings damaged;
  for (const auto& path : files) {
    if (path.starts_with("usr/include/") || path.starts_with(kKeptObjects) || has(split(path, "/"), kDebugFiles) ||
        contains(path, ".dSYM/"))
      continue;
    try {
      read(path);
    } catch (const Error&) {
      damaged.push_back(path + " is damaged or truncated");
    }
  }
  return damaged;
}

std::vector<CheckRecord> audit(const fs::path& sdk, const Manifest& manifest, const Strings& build_paths,
                               const DataFolders& data, const HostTools& tools) {
  Sysroot sysroot{sdk / "sysroot", manifest, data, tools};
  for (const auto& path : list_tree(sysroot.root))
    (fs::is_symlink(sysroot.root / path) ? sysroot.links : sysroot.files).push_back(path);
  for (const auto& [path, package] : read_file_owners(sdk)) {
    if (has(manifest.apt_packages, package)) sysroot.from_apt.insert(path);
  }
  AuditResults results =
      manifest.target.platform.format == BinaryFormat::kElf ? audit_elf(sysroot) : audit_macho(sysroot);
  append(results.back().findings, check_paths(sysroot, build_paths));
  results.insert(results.end() - 1, {"audit.links", check_links(sysroot)});
  std::vector<CheckRecord> records(results.size());
  std::ranges::transform(results, records.begin(), summarise);
  return records;
}

}  // namespace crosstorch
