#include "doctor/rules.hpp"

#include <re2/re2.h>

#include "spec/document.hpp"

namespace crosstorch::doctor {
namespace {

constexpr int kFormat = 1;

template <typename Item>
std::vector<Item> read_all(const Table& table, const std::string& key, Item (*read)(const Table&)) {
  std::vector<Item> items;
  for (const auto& item : table.tables(key)) items.push_back(read(item));
  return items;
}

Pattern read_pattern(const Table& table, const std::string& key) {
  if (!table.has(key)) return nullptr;
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  auto pattern = std::make_shared<const RE2>(table.text(key), options);
  if (!pattern->ok()) throw table.error_at_key(key, "not a regular expression: " + pattern->error());
  return pattern;
}

FileRule read_rule(const Table& table) {
  table.allow({"id", "folder", "files", "line", "found", "fix"});
  return {table.required_text("id"),    table.has("folder") ? table.inner_path("folder") : "",
          table.texts("files"),         read_pattern(table, "line"),
          table.required_text("found"), table.required_text("fix")};
}

CheckoutKind load_checkout(const fs::path& file) {
  Table table = Table::load(file);
  table.require_format(kFormat).allow({"format", "summary", "marks", "version_file", "submodules", "rule"});
  return {file.stem(),
          table.required_text("summary"),
          table.texts("marks"),
          table.inner_path("version_file"),
          table.texts("submodules"),
          read_all(table, "rule", read_rule)};
}

LibcFamily read_platform(const Table& table) {
  table.allow({"name", "triples", "marks", "c_library", "libraries", "string_abi"});
  return {table.required_text("name"), table.texts("triples"),   table.texts("marks"),
          table.texts("c_library"),    table.texts("libraries"), table.required_text("string_abi")};
}

VersionSeries read_series(const Table& table) {
  table.allow({"prefix", "library", "id", "fix"});
  return {table.required_text("prefix"), table.required_text("library"), table.required_text("id"),
          table.required_text("fix")};
}

Distribution read_distribution(const Table& table) {
  table.allow({"family", "release", "newest"});
  return {table.required_text("family"), table.required_text("release"), table.settings("newest")};
}

PageRule read_page(const Table& table) {
  table.allow({"arch", "size", "used_by"});
  return {table.required_text("arch"), static_cast<std::uint64_t>(table.number("size")),
          table.required_text("used_by")};
}

Systems load_systems(const fs::path& file) {
  Table table = Table::load(file);
  table.require_format(kFormat).allow({"format", "platform", "series", "aliases", "distributions", "page"});
  return {read_all(table, "platform", read_platform), read_all(table, "series", read_series), table.settings("aliases"),
          read_all(table, "distributions", read_distribution), read_all(table, "page", read_page)};
}

OtherFormat read_other(const Table& table) {
  table.allow({"id", "summary", "fix", "start", "entries", "pickle"});
  return {table.required_text("id"),    table.required_text("summary"), table.required_text("fix"),
          read_pattern(table, "start"), table.texts("entries"),         read_pattern(table, "pickle")};
}

OperatorAdvice read_advice(const Table& table) {
  table.allow({"operators", "text", "check"});
  return {table.texts("operators"), table.required_text("text"), table.text("check")};
}

std::map<std::string, FormatVersions> read_versions(const Table& table) {
  std::map<std::string, FormatVersions> versions;
  for (const auto& name : table.keys()) {
    Table range = table.table(name);
    range.allow({"oldest", "newest"});
    versions[name] = {static_cast<std::uint64_t>(range.number("oldest")),
                      static_cast<std::uint64_t>(range.number("newest"))};
  }
  return versions;
}

// Files of earlier releases have a table `calls`, which is accepted and not used.
Models load_models(const fs::path& file) {
  Table table = Table::load(file);
  table.require_format(kFormat).allow({"format", "package", "core", "extensions", "namespaces", "full_loader",
                                       "versions_header", "versions", "calls", "other", "missing", "limit"});
  return {.others = read_all(table, "other", read_other),
          .missing = read_all(table, "missing", read_advice),
          .known_defects = read_all(table, "limit", read_advice),
          .package = table.required_text("package"),
          .core = table.texts("core"),
          .extensions = table.texts("extensions"),
          .namespaces = table.texts("namespaces"),
          .full_loader = table.required_text("full_loader"),
          .versions_header = table.inner_path("versions_header"),
          .known_versions = read_versions(table.table("versions"))};
}

}  // namespace

bool matches(const Pattern& pattern, std::string_view bytes) {
  return pattern && RE2::PartialMatch({bytes.data(), bytes.size()}, *pattern);
}

Rules Rules::load(const DataFolders& data) {
  Rules rules{.systems = load_systems(data.require("doctor/systems.toml")),
              .models = load_models(data.require("doctor/models.toml"))};
  Table small_runtime = Table::load(data.require("doctor/small_runtime.toml"));
  small_runtime.require_format(kFormat).allow({"format", "lacks"});
  rules.models.beyond_small_runtime = small_runtime.texts("lacks");
  for (const auto& name : data.list("doctor/checkouts")) {
    if (name.ends_with(".toml")) rules.checkouts.push_back(load_checkout(data.require("doctor/checkouts/" + name)));
  }
  return rules;
}

}  // namespace crosstorch::doctor
