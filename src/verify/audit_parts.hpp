// The parts of the audit that depend on the format of the binaries.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "binary/elf.hpp"
#include "verify/audit.hpp"

namespace crosstorch {

struct Sysroot {
  // Calls `read` for each file that may be a binary. Returns a finding for each file for which `read` throws.
  Strings read_binaries(const std::function<void(const std::string&)>& read) const;

  fs::path root;
  const Manifest& manifest;
  const DataFolders& data;
  const HostTools& tools;
  Strings files;
  Strings links;
  // The files of --apt. They may name folders of the machine on which Debian built them, as they do on the board.
  std::set<std::string> from_apt;
};

struct AuditResult {
  std::string name;
  Strings findings;
  bool could_run = true;  // If the check could not run, the findings say why.
};

using AuditResults = std::vector<AuditResult>;
using ElfBinaries = std::map<std::string, ElfFile>;  // By their path in the sysroot.

inline constexpr const char* kPathsCheck = "audit.paths";

// The last result of each is kPathsCheck, with the findings about run paths.
AuditResults audit_elf(const Sysroot& sysroot);
AuditResults audit_macho(const Sysroot& sysroot);

// A finding for each library with an unguarded instruction that the target lacks. None if the check does not cover the
// target.
std::optional<Strings> check_instructions(const Sysroot& sysroot, const ElfBinaries& binaries);

}  // namespace crosstorch
