// The parts of the audit that depend on the format of the binaries.
#pragma once

#include <functional>

#include "spec/manifest.hpp"

namespace crosstorch {

struct Sysroot {
  // Calls `read` for each file that may be a binary. Returns a finding for each at which it throws.
  Strings read_binaries(const std::function<void(const std::string&)>& read) const;

  fs::path root;
  const Manifest& manifest;
  Strings files;
  Strings links;
};

struct AuditResult {
  std::string name;
  Strings findings;
  bool could_run = true;  // If not, the findings say why.
};

using AuditResults = std::vector<AuditResult>;

inline constexpr const char* kPathsCheck = "audit.paths";

// Each ends with kPathsCheck, of the run paths.
AuditResults audit_elf(const Sysroot& sysroot);
AuditResults audit_macho(const Sysroot& sysroot);

}  // namespace crosstorch
