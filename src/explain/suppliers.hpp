// Finds the recipe, feature or Debian package that has what a log reports as missing.
#pragma once

#include "explain/package_index.hpp"
#include "sdk/sdk.hpp"
#include "spec/catalog.hpp"

namespace crosstorch {

inline constexpr const char* kAptFlag = "--apt";
inline constexpr const char* kWithFlag = "--with";

struct Supplier {
  std::string flag;
  std::string name;
  Strings alternatives;  // Other packages that have the same file.
  std::string path;      // The file in a sysroot, if it is known.
  std::string include;   // The folder to add to the include path, if a compiler does not search it by itself.
  bool is_in_sdk = false;
  bool is_default = false;  // An SDK has it unless --without names it.
  bool certain = true;
};

class SupplierFinder {
 public:
  // Without an SDK, the base and the architecture are those that missing.toml assumes.
  SupplierFinder(std::optional<Sdk> sdk, const DataFolders& data, bool offline, Progress& progress);

  // A CMake package may need one supplier for each of its components.
  std::vector<Supplier> find(const Mention& mention);
  // The name of the suite whose packages are searched.
  std::string suite() const { return base_ == nullptr ? "" : base_->source.suite; }

 private:
  // A recipe with its provides.toml.
  struct Provides {
    const Recipe* recipe;
    Table table;
  };

  std::optional<Supplier> find_file(Mention::Kind kind, const std::string& name);
  std::vector<Supplier> find_cmake_package(const Mention& mention);
  std::optional<Supplier> find_name(const Mention& mention);
  std::optional<Supplier> find_declaration(const Provides& provides, const std::string& name);
  std::optional<Supplier> from_provides(Mention::Kind kind, const std::string& name) const;
  std::optional<Supplier> from_debian(Mention::Kind kind, const std::string& name);
  std::optional<Supplier> from_recipe_name(const std::string& name) const;
  Supplier recipe_supplier(const Recipe& recipe, const std::string& feature = "") const;

  std::optional<Sdk> sdk_;
  Table assumed_;
  Catalog catalog_;
  const Base* base_ = nullptr;  // Null if the SDK is not built on a Debian suite.
  std::vector<Provides> provides_;
  PackageIndex index_;
};

}  // namespace crosstorch
