// The base, providers and versions that a lock holds a project to, in place of the defaults.
#pragma once

#include <map>
#include <string>

namespace crosstorch {

struct LockedPackage {
  bool operator==(const LockedPackage&) const = default;

  std::string provider;
  std::string version;  // Empty if the base decides it.
};

struct LockedChoices {
  bool operator==(const LockedChoices&) const = default;

  std::string base;
  std::string distribution;  // Empty for none.
  std::map<std::string, LockedPackage> packages;
  // The hash of --with and --without. It is empty if it is not known.
  std::string selection;
  bool allows_suggested = false;  // A suggested package may be added although the lock lacks it. It is not stored.
};

// The key is the hash of the settings for which the choices were made.
using RecordedChoices = std::map<std::string, LockedChoices>;

}  // namespace crosstorch
