// The answers of the registries, pinned by hash. They are stored as JSON in crosstorch.lock and in the store.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "spec/locked_choices.hpp"
#include "spec/recipe.hpp"

namespace crosstorch {

struct DebFile {
  std::string name;
  std::string version;
  Download file;
  bool whole = false;  // If false, only the libraries that something loads are taken from the package.
};

struct WheelFile {
  std::string project;
  std::string version;  // Includes the local label, as in 2.9.1+cpu.
  Download file;
  std::string python;     // The version of Python for which pip finds it.
  bool old_abi = false;   // It has libstdc++'s old std::string.
  bool cpu_part = false;  // It is a GPU build, of which only the CPU libraries are used.
};

struct Resolution {
  std::vector<WheelFile> wheels() const;

  // The hash of the query to apt, pip or git. The resolution is valid while the query is the same.
  std::string query;
  std::string time;  // When it was resolved, in the format of Debian's snapshot service.
  std::vector<DebFile> files;
  std::optional<WheelFile> wheel;
  std::vector<WheelFile> more_wheels;  // The other wheels of a package that consists of several.
  std::string commit;
};

// The keys are "suite/architecture/step", "wheel/triple/step" and "git/step".
using Lock = std::map<std::string, Resolution>;

// Whether the project, the version and the file's name agree, and are safe to hand to pip.
bool is_well_formed(const WheelFile& wheel);

// Whether the text is the full hash of a git commit.
bool is_commit(const std::string& text);

Lock parse_lock(const std::string& text, const fs::path& name);
// Reads the other part of a project's lock. It is empty in a lock from before release 0.3.0.
RecordedChoices parse_choices(const std::string& text, const fs::path& name);
std::string format_lock(const Lock& lock, const RecordedChoices& choices = {});

}  // namespace crosstorch
