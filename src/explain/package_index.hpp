// Tables that say which package of a Debian suite has a file or declares a name. Each is made from the mirror at its
// first use, and is then kept in the cache.
#pragma once

#include <functional>
#include <optional>

#include "explain/mention.hpp"
#include "fetch/mirrors.hpp"
#include "store/store.hpp"

namespace crosstorch {

struct PackageFile {
  std::string path;  // Relative to the root.
  std::string package;
};

class PackageIndex {
 public:
  PackageIndex(const DataFolders& data, std::string architecture, bool offline, Progress& progress)
      : mirrors_(data), architecture_(std::move(architecture)), offline_(offline), progress_(progress) {}

  // The files of the suite that provide a header, a CMake package, a pkg-config module or a library of that name. A
  // package with a version in its name is replaced by the package without one that depends on it.
  // If the mirror has no valid Contents index of the suite, that of `substitute` is used for the packages of both.
  std::vector<PackageFile> files(const AptSource& suite, const AptSource& substitute, Mention::Kind kind,
                                 const std::string& name);
  // The headers of these packages that declare the qualified name.
  std::vector<PackageFile> declarations(const AptSource& suite, const Strings& packages, const std::string& name);

 private:
  // Lines of a key, a path and a package, separated by tabs. If a table cannot be made, that is reported once as a
  // note, and the table is empty.
  const std::string& table(const std::string& name, const std::function<std::string()>& make);
  std::string load_table(const std::string& name, const std::function<std::string()>& make);
  std::string make_file_table(const AptSource& suite, const AptSource& substitute);
  std::string read_file_table(const AptSource& suite);
  std::string make_declaration_table(const AptSource& suite, const Strings& packages);

  Mirrors mirrors_;
  std::string architecture_;
  bool offline_;
  Progress& progress_;
  std::optional<Store> store_;
  StringMap tables_;
};

}  // namespace crosstorch
