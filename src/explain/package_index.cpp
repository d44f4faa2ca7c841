#include "explain/package_index.hpp"

#include <re2/re2.h>

#include <set>
#include <unordered_set>

#include "explain/declarations.hpp"
#include "fetch/apt.hpp"
#include "fetch/download.hpp"
#include "fetch/fetch_errors.hpp"
#include "os/hash.hpp"
#include "os/tree.hpp"
#include "os/unpack.hpp"

namespace crosstorch {
namespace {

constexpr std::chrono::days kTableLifetime{30};
constexpr std::string_view kIncludeFolder = "usr/include/";

std::string table_line(std::string_view key, std::string_view path, std::string_view package) {
  return fmt::format("\n{}\t{}\t{}", key, path, package);
}

std::vector<PackageFile> rows_of(std::string_view table, const std::string& key) {
  std::vector<PackageFile> rows;
  std::string start = "\n" + key + "\t";
  for (size_t at = table.find(start); at != std::string::npos; at = table.find(start, at + 1)) {
    Strings fields = split(table.substr(at + 1, table.find('\n', at + 1) - at - 1), "\t");
    if (fields.size() == 3) rows.push_back({fields[1], fields[2]});
  }
  return rows;
}

// A header's key is its file name. Other names are compared without regard to letter case, as CMake does.
std::string table_key(Mention::Kind kind, std::string_view name) {
  if (kind == Mention::Kind::kHeader) return std::string(name.substr(name.rfind('/') + 1));
  return fmt::format("{}:{}", kMentionKinds.at(static_cast<size_t>(kind)), lower(name));
}

// Returns the key under which a build would look for the file, or an empty string if none would.
std::string key_of_file(std::string_view path) {
  static const RE2 kCmakePackage(R"(usr/(?:lib|share)/.*/([^/]+?)(?:Config|-config)\.cmake)", RE2::Latin1);
  static const RE2 kModule(R"(usr/(?:lib|lib/[^/]+|share)/pkgconfig/([^/]+)\.pc)", RE2::Latin1);
  static const RE2 kLibrary(R"(usr/lib/(?:[^/]+-gnu[^/]*/)?lib([^/]+)\.(?:so|a))", RE2::Latin1);
  if (path.starts_with(kIncludeFolder)) return table_key(Mention::Kind::kHeader, path);
  auto named = [&](Mention::Kind kind, const RE2& pattern) {
    std::string name;
    return RE2::FullMatch({path.data(), path.size()}, pattern, &name) ? table_key(kind, name) : "";
  };
  if (path.starts_with("usr/share/doc/")) return "";
  if (path.ends_with(".cmake")) return named(Mention::Kind::kCmakePackage, kCmakePackage);
  if (path.ends_with(".pc")) return named(Mention::Kind::kPkgConfigModule, kModule);
  return path.ends_with(".so") || path.ends_with(".a") ? named(Mention::Kind::kLibrary, kLibrary) : "";
}

// Maps a package such as libfoo1.2-dev to libfoo-dev or libfoo1-dev, if that exists and depends on it.
StringMap unversioned_names(const Strings& packages, const Apt& apt) {
  static const RE2 kVersion(R"(-?\d+(\.\d+)*)");
  static const RE2 kMinorVersion(R"((\.\d+)+)");
  std::map<std::string, Strings> versioned;
  for (const auto& package : packages) {
    for (const RE2* pattern : {&kVersion, &kMinorVersion}) {
      if (std::string name = package; RE2::Replace(&name, *pattern, "")) versioned[name].push_back(package);
    }
  }
  Strings names;
  for (const auto& [name, each] : versioned) names.push_back(name);
  StringMap result;
  for (auto& fields : apt.show(names)) {
    for (const auto& dependency : split(fields["Depends"], ", |:")) {
      if (has(versioned[fields["Package"]], dependency)) result[dependency] = fields["Package"];
    }
  }
  return result;
}

}  // namespace

std::vector<PackageFile> PackageIndex::files(const AptSource& suite, const AptSource& substitute, Mention::Kind kind,
                                             const std::string& name) {
  auto make = [&] { return make_file_table(suite, substitute); };
  auto rows = rows_of(table("files-" + suite.suite, make), table_key(kind, name));
  if (kind == Mention::Kind::kHeader)
    std::erase_if(rows, [&](const PackageFile& each) { return !each.path.ends_with("/" + name); });
  return rows;
}

std::vector<PackageFile> PackageIndex::declarations(const AptSource& suite, const Strings& packages,
                                                    const std::string& name) {
  std::string table_name = fmt::format("names-{}-{}", sha256(join(packages, " ")).substr(0, 12), suite.suite);
  return rows_of(table(table_name, [&] { return make_declaration_table(suite, packages); }), name);
}

const std::string& PackageIndex::table(const std::string& name, const std::function<std::string()>& make) {
  auto [entry, is_new] = tables_.emplace(name, "");
  try {
    if (is_new) entry->second = load_table(name, make);
  } catch (const Error& error) {
    progress_.note(fmt::format("cannot tell which package has what is missing: {}", error.what()));
  }
  return entry->second;
}

std::string PackageIndex::load_table(const std::string& name, const std::function<std::string()>& make) {
  if (!store_) store_.emplace(Store::default_folder(), progress_);
  fs::path file = store_->indexes() / fmt::format("{}-{}.tsv", name, architecture_);
  if (present(file) && (offline_ || fs::last_write_time(file) > fs::file_time_type::clock::now() - kTableLifetime))
    return read_file(file);
  if (offline_) throw failure("the cache has no list of the packages' contents, and --offline forbids asking");
  std::string text = make();
  write_file(file, text);
  touch(file);
  return text;
}

std::string PackageIndex::make_file_table(const AptSource& suite, const AptSource& substitute) {
  try {
    return read_file_table(suite);
  } catch (const RegistryUnavailable& error) {
    if (substitute.suite.empty()) throw;
    progress_.note(fmt::format("{}; trying that of {}", split(error.what(), "\n").front(), substitute.suite));
  }
  Strings packages = Apt(*store_, mirrors_, {suite}, architecture_).package_names();
  const std::unordered_set<std::string> known(packages.begin(), packages.end());
  std::string text;
  for (const auto& line : split(read_file_table(substitute), "\n")) {
    if (known.contains(line.substr(line.rfind('\t') + 1))) text += "\n" + line;
  }
  return text;
}

std::string PackageIndex::read_file_table(const AptSource& suite) {
  progress_.begin(fmt::format("reading which files Debian {} has for {}", suite.suite, architecture_));
  Apt apt(*store_, mirrors_, {suite}, architecture_);
  std::map<std::string, StringPairs> files;  // The keys and paths of each package.
  apt.read_contents([&](const std::string& line) {
    std::string_view path = std::string_view(line).substr(0, line.find(' '));
    std::string key = key_of_file(path);
    if (key.empty()) return;
    for (const auto& owner : split(line.substr(line.rfind(' ') + 1), ","))
      files[owner.substr(owner.rfind('/') + 1)].emplace_back(key, path);
  });
  Strings packages;
  for (const auto& [package, entries] : files) packages.push_back(package);
  StringMap unversioned = unversioned_names(packages, apt);
  std::string text;
  for (const auto& [package, entries] : files) {
    std::string name = value_or(unversioned, package, package);
    for (const auto& [key, path] : entries) text += table_line(key, path, name);
  }
  return text;
}

std::string PackageIndex::make_declaration_table(const AptSource& suite, const Strings& packages) {
  progress_.begin(fmt::format("reading the headers of {} packages of Debian {}", packages.size(), suite.suite));
  std::vector<DebFile> debs = Apt(*store_, mirrors_, {suite}, architecture_).resolve({.whole = packages});
  std::vector<Download> downloads;
  downloads.reserve(debs.size());
  for (const auto& deb : debs) downloads.push_back(mirrors_.locate(deb.file, {suite}, snapshot_time()));
  Downloader downloader(*store_, mirrors_, false);
  downloader.fetch(downloads, progress_);
  std::set<std::string> lines;
  for (const auto& deb : debs) {
    TemporaryFolder root(store_->scratch());
    auto is_header = [](const std::string& path) { return path.starts_with(kIncludeFolder); };
    unpack_deb(downloader.path(deb.file), deb.name, is_header, root.path());
    for (const auto& path : list_tree(root.path())) {
      if (fs::is_symlink(root.path() / path)) continue;
      for (const auto& name : declared_names(read_file(root.path() / path)))
        lines.insert(table_line(name, path, deb.name));
    }
  }
  return join({lines.begin(), lines.end()}, "");
}

}  // namespace crosstorch
