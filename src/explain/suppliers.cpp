#include "explain/suppliers.hpp"

#include <re2/re2.h>

#include <set>

#include "os/files.hpp"
#include "spec/version.hpp"

namespace crosstorch {
namespace {

using Kind = Mention::Kind;

// More packages than this with one header's name show that the name is a common one, such as config.h.
constexpr size_t kMostSuppliers = 4;

std::string kind_name(Kind kind) { return kMentionKinds.at(static_cast<size_t>(kind)); }

// Returns the part of a feature's name after its package's name, as in dnn for opencv-dnn.
std::string short_name(const Feature& feature) { return feature.name.substr(feature.name.find('-') + 1); }

// Returns the first folder of a header, or a name without its extension and version.
std::string stem_of(const std::string& name) { return lower(name.substr(0, name.find_first_of("/.-"))); }

// The folder that holds a header, without the folder of the architecture, which a compiler searches by itself.
std::string include_folder(std::string path, const std::string& header) {
  static const RE2 kMultiarch(R"(^usr/include/[^/]+-gnu[^/]*/)");
  RE2::Replace(&path, kMultiarch, "usr/include/");
  return path.substr(0, path.size() - header.size() - 1);
}

// Keeps the files that are closest to the top of the include path, with the most likely package first.
void rank_files(std::vector<PackageFile>& files, Kind kind, const std::string& name) {
  auto depth = [&](const PackageFile& file) {
    return kind == Kind::kHeader ? std::ranges::count(include_folder(file.path, name), '/') : 0;
  };
  std::ranges::sort(files, {}, [&](const PackageFile& file) {
    return std::tuple(depth(file), !contains(file.package, stem_of(name)), !file.package.ends_with("-dev"),
                      file.package.size(), file.package, file.path.size());
  });
  auto least = depth(files.front());
  std::erase_if(files, [&](const PackageFile& file) { return depth(file) > least; });
}

// The packages that hold the headers of a release and of all its features.
Strings header_packages(const ProviderRecipe& recipe, const Release& release) {
  std::set<std::string> packages(release.packages.begin(), release.packages.end());
  for (const auto& feature : recipe.debian().features) {
    for (const auto& part : feature.parts) {
      for (const auto& name : expand(release.feature_packages, {{"part", part}})) packages.insert(name);
    }
  }
  std::erase_if(packages, [](const std::string& name) { return !name.ends_with("-dev"); });
  return {packages.begin(), packages.end()};
}

// The qualified names under which a namespace may declare what is missing, the most specific first.
Strings possible_names(const Mention& mention, const std::string& space) {
  std::string name = mention.qualified_name();
  if (!name.starts_with(space + "::"))
    return mention.kind == Kind::kIdentifier ? Strings{space + "::" + name} : Strings{};
  Strings names = {name};
  // The linker also names the members of classes and of inline namespaces.
  while (mention.kind == Kind::kSymbol && name.rfind("::") > space.size()) {
    name.resize(name.rfind("::"));
    names.push_back(name);
  }
  return names;
}

// An SDK records its triple, and the targets say what Debian calls it.
std::optional<std::string> debian_architecture(const std::optional<Sdk>& sdk, const Catalog& catalog) {
  for (const auto& target : catalog.targets) {
    if (sdk && target.triple == sdk->manifest.target.triple && !target.debian_arch.empty()) return target.debian_arch;
  }
  return std::nullopt;
}

// The newest Debian suite before that of the base. It has no name if there is none.
AptSource previous_suite(const Base& base, const Catalog& catalog) {
  Base previous;
  for (const auto& each : catalog.bases) {
    if (!each.source.suite.empty() && is_older(each.glibc, base.glibc) && is_older(previous.glibc, each.glibc))
      previous = each;
  }
  return previous.source;
}

}  // namespace

SupplierFinder::SupplierFinder(std::optional<Sdk> sdk, const DataFolders& data, bool offline, Progress& progress)
    : sdk_(std::move(sdk)),
      assumed_(Table::load(data.require(kMissingFile)).allow({"format", "assumed", "message"}).table("assumed")),
      catalog_(Catalog::load(data)),
      index_(data, debian_architecture(sdk_, catalog_).value_or(assumed_.required_text("architecture")), offline,
             progress) {
  for (const auto& base : catalog_.bases) {
    if (base.name == (sdk_ ? sdk_->manifest.base : assumed_.text("base")) && !base.source.suite.empty()) base_ = &base;
  }
  for (const auto& recipe : catalog_.recipes) {
    if (!present(recipe.folder / "provides.toml")) continue;
    Table table = Table::load(recipe.folder / "provides.toml");
    table.allow({"header", "cmake", "pkg-config", "library", "feature", "namespace", "include"});
    table.table("feature").allow({"header", "library"});
    provides_.push_back({&recipe, table});
  }
}

std::vector<Supplier> SupplierFinder::find(const Mention& mention) {
  if (mention.kind == Kind::kSdk) return {};
  if (mention.kind == Kind::kCmakePackage) return find_cmake_package(mention);
  bool is_name = mention.kind == Kind::kSymbol || mention.kind == Kind::kMember || mention.kind == Kind::kIdentifier;
  auto supplier = is_name ? find_name(mention) : find_file(mention.kind, mention.name);
  return supplier ? std::vector{*supplier} : std::vector<Supplier>{};
}

std::optional<Supplier> SupplierFinder::find_file(Kind kind, const std::string& name) {
  if (auto supplier = from_provides(kind, name)) return supplier;
  return base_ != nullptr ? from_debian(kind, name) : from_recipe_name(name);
}

// Many packages have no CMake file, and are found by a module of CMake's own that looks for their other files.
std::vector<Supplier> SupplierFinder::find_cmake_package(const Mention& mention) {
  std::vector<Supplier> suppliers;
  // A package may carry another project's CMake file, so one that has the wanted name comes before the first that fits.
  auto add_best = [&](const std::vector<std::pair<Kind, std::string>>& files) {
    std::optional<Supplier> best;
    for (const auto& [kind, name] : files) {
      auto supplier = find_file(kind, name);
      if (!supplier) continue;
      bool is_named = supplier->flag == kWithFlag || contains(supplier->name, stem_of(name));
      if (is_named || (!best && supplier->include.empty())) best = supplier;
      if (is_named) break;
    }
    if (best) suppliers.push_back(*best);
  };
  std::string name = lower(mention.name);
  std::string bare = name.starts_with("lib") ? name.substr(3) : name;
  add_best({{Kind::kCmakePackage, mention.name},
            {Kind::kPkgConfigModule, bare},
            {Kind::kPkgConfigModule, "lib" + bare},
            {Kind::kLibrary, bare},
            {Kind::kHeader, bare + ".h"}});
  for (const auto& component : mention.components) {
    // CMake lists the variables that it could not set together with the components.
    if (contains(lower(component), "_include") || contains(lower(component), "_librar")) continue;
    std::string joined = lower(component).starts_with(name + "_") ? component : fmt::format("{}_{}", name, component);
    add_best({{Kind::kLibrary, joined}, {Kind::kCmakePackage, joined}, {Kind::kCmakePackage, name + component}});
  }
  return suppliers;
}

std::optional<Supplier> SupplierFinder::find_name(const Mention& mention) {
  for (const auto& provides : provides_) {
    std::string space = provides.table.text("namespace");
    bool is_qualified = mention.qualified_name().starts_with(space + "::");
    // Any misspelt name is undeclared, so an unqualified one is looked up only in a package that the SDK has.
    if (space.empty() || (!is_qualified && !recipe_supplier(*provides.recipe).is_in_sdk)) continue;
    for (const auto& name : possible_names(mention, space)) {
      auto supplier = find_declaration(provides, name);
      if (!supplier) continue;
      supplier->certain = is_qualified && sdk_.has_value();
      return supplier;
    }
  }
  return std::nullopt;
}

// The names come from the headers of Debian's packages, also where the SDK has the package from another provider.
std::optional<Supplier> SupplierFinder::find_declaration(const Provides& provides, const std::string& name) {
  if (!provides.recipe->providers.contains(kDebian)) return std::nullopt;
  const ProviderRecipe& debian = provides.recipe->providers.at(kDebian);
  auto release = std::ranges::find(debian.releases, base_ == nullptr ? "" : base_->name, &Release::base);
  if (release == debian.releases.end()) release = debian.releases.begin();
  std::vector<Supplier> suppliers;
  for (const auto& file :
       index_.declarations(catalog_.base(release->base).source, header_packages(debian, *release), name)) {
    auto supplier =
        from_provides(Kind::kHeader, fs::path(file.path).lexically_relative(provides.table.text("include")));
    if (!supplier) continue;
    if (supplier->name != provides.recipe->name) supplier->path = file.path;
    suppliers.push_back(*supplier);
  }
  if (suppliers.empty()) return std::nullopt;
  // Several features may add to one namespace. The package itself comes first, and then the feature of that name.
  return std::ranges::min(suppliers, {}, [&](const Supplier& each) {
    return std::tuple(!each.path.empty(), !each.name.ends_with("-" + name.substr(name.rfind(':') + 1)),
                      each.path.size());
  });
}

std::optional<Supplier> SupplierFinder::from_provides(Kind kind, const std::string& name) const {
  for (const auto& [recipe, table] : provides_) {
    Strings of_feature = table.table("feature").one_or_more(kind_name(kind));
    for (const auto& feature : recipe->features) {
      if (any_glob_matches(expand(of_feature, {{"feature", short_name(feature)}}), name))
        return recipe_supplier(*recipe, feature.name);
    }
    if (any_glob_matches(table.one_or_more(kind_name(kind)), name)) return recipe_supplier(*recipe);
  }
  return std::nullopt;
}

std::optional<Supplier> SupplierFinder::from_debian(Kind kind, const std::string& name) {
  std::vector<PackageFile> files = index_.files(base_->source, previous_suite(*base_, catalog_), kind, name);
  if (files.empty()) return std::nullopt;
  rank_files(files, kind, name);
  auto in_sdk =
      std::ranges::find_if(files, [&](const auto& each) { return sdk_ && present(sdk_->sysroot / each.path); });
  const PackageFile& best = in_sdk == files.end() ? files.front() : *in_sdk;
  Supplier supplier{.flag = kAptFlag, .name = best.package, .path = best.path, .is_in_sdk = in_sdk != files.end()};
  for (const auto& file : files) {
    if (file.package != best.package && !has(supplier.alternatives, file.package))
      supplier.alternatives.push_back(file.package);
  }
  if (kind != Kind::kHeader) return supplier;
  if (include_folder(best.path, name) != "usr/include")
    supplier.include = best.path.substr(0, best.path.size() - name.size() - 1);
  // A header of the project's own may have the same name by chance, so two of these three signs must hold.
  std::array signs = {supplier.include.empty(), contains(name, "/"), contains(best.package, stem_of(name))};
  supplier.certain = std::ranges::count(signs, true) >= 2;
  bool is_common_name =
      supplier.alternatives.size() >= kMostSuppliers || (std::ranges::count(signs, true) == 0 && contains(name, "."));
  if (!supplier.certain && is_common_name) return std::nullopt;
  return supplier;
}

std::optional<Supplier> SupplierFinder::from_recipe_name(const std::string& name) const {
  for (const auto& recipe : catalog_.recipes) {
    if (has({stem_of(name), "lib" + stem_of(name)}, stem_of(recipe.name)) && recipe.providers.contains(kSource))
      return recipe_supplier(recipe);
  }
  return std::nullopt;
}

Supplier SupplierFinder::recipe_supplier(const Recipe& recipe, const std::string& feature) const {
  Supplier supplier{.flag = kWithFlag,
                    .name = feature.empty() ? recipe.name : feature,
                    .is_default = recipe.is_default && feature.empty()};
  if (!sdk_) return supplier;
  // A feature may be in the SDK because another one needs it, which only its files show.
  auto own = std::ranges::find(recipe.features, feature, &Feature::name);
  if (own != recipe.features.end() && !own->makes.empty()) {
    StringMap values = placeholders_of(sdk_->manifest.target);
    values["feature"] = short_name(*own);
    fs::path glob = expand(own->makes, values);
    supplier.is_in_sdk = std::ranges::any_of(list_folder(sdk_->sysroot / glob.parent_path()), [&](const auto& file) {
      return glob_matches(glob.filename().native(), file);
    });
    return supplier;
  }
  supplier.is_in_sdk = std::ranges::any_of(sdk_->manifest.packages, [&](const PackageRecord& each) {
    return each.name == recipe.name && (feature.empty() || has(each.features, feature));
  });
  return supplier;
}

}  // namespace crosstorch
