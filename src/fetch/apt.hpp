// Runs apt with a private state folder, for any suite and architecture and without root. Signatures are checked.
#pragma once

#include <vector>

#include "fetch/mirrors.hpp"
#include "os/process.hpp"
#include "plan/plan.hpp"
#include "spec/lock.hpp"
#include "store/store.hpp"

namespace crosstorch {

class Apt {
 public:
  // Updates the indexes of the sources, from the first URLs that serve them.
  Apt(const Store& store, const Mirrors& mirrors, const std::vector<AptSource>& sources, std::string architecture);

  // The packages that satisfy the query, sorted by name.
  std::vector<DebFile> resolve(const AptQuery& query) const;
  // Downloads the suite's Contents indexes, and passes on each line: a path, spaces, and the packages that have it.
  void read_contents(const LineSink& on_line) const;
  // The names of the packages that can be installed.
  Strings package_names() const;
  // The fields of those packages that the suite has.
  std::vector<StringMap> show(const Strings& names) const;

 private:
  Command command(const std::string& program, const Strings& arguments) const;
  std::string ask(const std::string& program, const Strings& arguments) const;
  void mark_installed(const Strings& names) const;
  void require_known(const Strings& names) const;
  void require_no_conflict(Strings names) const;
  Strings closure(const AptQuery& query) const;

  fs::path settings_;
  std::string suite_;
  std::string architecture_;
  fs::path folder_;
  fs::path keyring_;
  FileLock guard_;
};

}  // namespace crosstorch
