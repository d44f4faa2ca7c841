#include "spec/provider_recipe.hpp"

#include <re2/re2.h>

#include "os/files.hpp"
#include "os/tree.hpp"
#include "spec/document.hpp"
#include "spec/download.hpp"
#include "spec/version.hpp"

namespace crosstorch {
namespace {

Strings concatenated(Strings keys, const Strings& more) {
  append(keys, more);
  return keys;
}

std::string required_path(const Table& table, const std::string& key) {
  table.required_text(key);
  return table.inner_path(key);
}

std::string recipe_file(const Table& table, const std::string& key, const fs::path& folder) {
  fs::path file = folder / required_path(table, key);
  if (!fs::is_regular_file(file)) throw table.error_at_key(key, fmt::format("{} is not a file", file));
  return read_file(file);
}

// Reads a table in which either the keys or the values are paths in the layer.
StringPairs read_path_pairs(const Table& table, const std::string& key, bool path_is_first) {
  StringPairs pairs = table.ordered_settings(key);
  for (const auto& [first, second] : pairs) {
    if (stays_inside(path_is_first ? first : second)) continue;
    throw table.table(key).error_at_key(first, fmt::format("a path in '{}' must be relative and stay inside", key));
  }
  return pairs;
}

Archive read_archive(const Table& table) {
  Condition when = read_condition(table, {"pool", "urls", "size", "sha256", "from", "only", "into", "snapshot"});
  std::string sha256 = lower(table.required_text("sha256"));
  if (!is_hex_hash(sha256)) throw table.error_at_key("sha256", "'sha256' must be 64 hexadecimal digits");
  Strings urls = read_urls(table);
  if (table.text("pool").empty() && urls.empty()) throw table.error_at_key("pool", "an archive needs 'pool' or 'urls'");
  if ((table.has("pool") || table.has("size")) && table.number("size") <= 0)
    throw table.error_at_key("size", "'size' must be the file's size in bytes");
  if (table.has("snapshot") && !RE2::FullMatch(table.text("snapshot"), R"(\d{8}T\d{6}Z)"))
    throw table.error_at_key("snapshot", "'snapshot' must be a time", R"(write it as "20261030T000000Z")");
  std::string pool = table.inner_path("pool");
  return {.file = {pool.empty() ? fs::path(urls.at(0)).filename().string() : pool, table.number("size"), sha256, urls},
          .pool = pool,
          .from = table.has("from") ? std::optional(table.inner_path("from")) : std::nullopt,
          .only = table.texts("only"),
          .into = table.inner_path("into"),
          .when = when,
          .snapshot = table.text("snapshot")};
}

Release read_release(const Table& table, const Strings& more_keys) {
  table.allow(concatenated({"version", "archive"}, more_keys));
  if (table.version("version").empty()) throw table.error_at_key("version", "'version' is missing");
  Release release{.version = table.version("version"),
                  .gcc = table.version("gcc"),
                  .beside = table.settings("beside"),
                  .base = has(more_keys, "base") ? table.required_text("base") : "",
                  .lacks = table.texts("lacks"),
                  .packages = table.texts("packages"),
                  .load = table.texts("load"),
                  .skip = table.texts("skip"),
                  .feature_packages = table.texts("feature_packages"),
                  .move = read_path_pairs(table, "move", false),
                  .links = read_path_pairs(table, "links", true)};
  if (table.has("depends")) release.depends = table.texts("depends");
  for (const auto& archive : table.tables("archive")) release.archives.push_back(read_archive(archive));
  return release;
}

Fix read_fix(const Table& table) {
  Condition when = read_condition(table, {"id", "why", "file", "find", "replace", "optional", "any_case"});
  if (table.required_text("find").empty()) throw table.error_at_key("find", "'find' is empty");
  return {.id = table.required_text("id"),
          .why = table.required_text("why"),
          .file = required_path(table, "file"),
          .find = table.text("find"),
          .replace = table.required_text("replace"),
          .when = when,
          .optional = table.flag("optional"),
          .any_case = table.flag("any_case")};
}

std::vector<Strings> read_commands(const Table& table) {
  auto commands = table.text_lists("generate");
  if (std::ranges::any_of(commands, &Strings::empty)) throw table.error_at_key("generate", "a command is empty");
  return commands;
}

Strings read_needs(const Table& table) {
  const Strings known = {"python", "fortran", "nasm", kNvcc};
  for (const auto& need : table.texts("needs")) {
    if (!has(known, need)) throw table.error_at_key("needs", "unknown need '" + need + "'", suggest(need, known));
  }
  return table.texts("needs");
}

Strings read_data_paths(const Table& table) {
  for (const auto& path : table.texts("data")) {
    if (!stays_inside(path)) throw table.error_at_key("data", "a path in 'data' must be relative and stay inside");
  }
  return table.texts("data");
}

ConditionalSettings read_when(const Table& table, bool is_built) {
  Strings keys = {"cflags", "depends", "suggests", "move", "links", "drop", "take"};
  if (is_built)
    append(keys, {"prefers", "tools", "needs", "toolkits", "gpus", "options", "environment", "targets", "generate",
                  "omit", "sections", "cmake", "gcc"});
  return {.when = read_condition(table, keys),
          .prefers = table.texts("prefers"),
          .suggests = table.texts("suggests"),
          .cflags = table.texts("cflags"),
          .depends = table.texts("depends"),
          .tools = table.texts("tools"),
          .needs = read_needs(table),
          .cuda = {read_range(table, "toolkits"), read_range(table, "gpus")},
          .accepts = {read_range(table, "cmake"), read_range(table, "gcc")},
          .options = table.settings("options"),
          .environment = table.settings("environment"),
          .targets = table.texts("targets"),
          .generate = read_commands(table),
          .omit = table.texts("omit"),
          .has_sections = table.flag("sections"),
          .move = read_path_pairs(table, "move", false),
          .links = read_path_pairs(table, "links", true),
          .drop = table.texts("drop"),
          .take = read_path_pairs(table, "take", false)};
}

KnownDefect read_known_defect(const Table& table, const std::string& package) {
  Condition when = read_condition(table, {"check", "why", "avoid"});
  return {package, table.required_text("check"), table.required_text("why"), table.required_text("avoid"), when};
}

// If `from` is a folder, each file in it is added.
void read_files(const Table& table, const fs::path& folder, std::vector<RecipeFile>& files) {
  Condition when = read_condition(table, {"from", "to", "template"});
  fs::path from = folder / required_path(table, "from");
  auto add = [&](const fs::path& to, const std::string& content) {
    files.push_back({to, content, when, table.flag("template")});
  };
  fs::path to = required_path(table, "to");
  if (!fs::is_directory(from)) return add(to, recipe_file(table, "from", folder));
  for (const auto& path : list_tree(from)) add(to / path, read_file(from / path));
}

// Reads the tables that may have conditions.
void read_cases(const Table& table, const fs::path& folder, bool is_built, ProviderRecipe& recipe) {
  for (const auto& file : table.tables("file")) read_files(file, folder, recipe.files);
  for (const auto& fix : table.tables("fix")) recipe.fixes.push_back(read_fix(fix));
  for (const auto& when : table.tables("when")) recipe.conditionals.push_back(read_when(when, is_built));
  for (const auto& limit : table.tables("limit"))
    recipe.known_defects.push_back(read_known_defect(limit, folder.filename()));
}

ProviderRecipe read_common(const Table& table, const fs::path& folder, const Strings& keys) {
  table.allow(concatenated({"format", "depends", "file", "fix", "move", "links", "drop", "when", "limit"}, keys));
  ProviderRecipe recipe{.depends = table.texts("depends"),
                        .move = read_path_pairs(table, "move", false),
                        .links = read_path_pairs(table, "links", true),
                        .drop = table.texts("drop")};
  read_cases(table, folder, has(keys, "options"), recipe);
  return recipe;
}

std::vector<Release> read_releases(const Table& table, const Strings& more_keys) {
  std::vector<Release> releases;
  for (const auto& release : table.tables("release")) releases.push_back(read_release(release, more_keys));
  if (releases.empty()) throw table.error_at_key("release", "there is no [[release]]");
  return releases;
}

Strings read_licenses(const Table& table) {
  if (!table.texts("licenses").empty()) return table.texts("licenses");
  throw table.error_at_key("licenses", "'licenses' must name the package's licence files");
}

std::map<std::string, Strings> lists_by_key(const Table& table) {
  std::map<std::string, Strings> lists;
  for (const auto& key : table.keys()) lists[key] = table.texts(key);
  return lists;
}

DebianRules read_debian_rules(const Table& table, const fs::path& folder) {
  DebianRules rules{.weaken = lists_by_key(table.table("weaken")), .feature_skip = table.texts("feature_skip")};
  for (const auto& each : table.tables("compile")) {
    Condition when = read_condition(each, {"from", "to", "needed"});
    rules.compiled.push_back(
        {required_path(each, "to"), recipe_file(each, "from", folder), each.texts("needed"), when});
  }
  for (const auto& each : table.tables("rename")) {
    Condition when = read_condition(each, {"file", "names"});
    rules.renames.push_back({required_path(each, "file"), each.settings("names"), when});
  }
  for (const auto& each : table.tables("feature")) {
    each.allow({"names", "parts", "versions"});
    rules.features.push_back({each.one_or_more("names"), each.texts("parts"), read_range(each)});
  }
  return rules;
}

ProviderRecipe read_debian(const fs::path& folder) {
  Table table = Table::load(folder / "debian.toml");
  ProviderRecipe recipe =
      read_common(table, folder, {"release", "weaken", "compile", "rename", "feature", "feature_skip"});
  recipe.rules = read_debian_rules(table, folder);
  recipe.releases = read_releases(
      table, {"base", "lacks", "packages", "load", "skip", "feature_packages", "depends", "move", "links"});
  return recipe;
}

StringPairs read_take(const Table& table) {
  if (table.table("take").keys().empty()) throw table.error_at_key("take", "'take' must say which files to take");
  return read_path_pairs(table, "take", false);
}

CpuPartRules read_cpu_part(const Table& table) {
  table.allow({"versions", "skip", "substitutes", "stub_library", "stub_results"});
  CpuPartRules rules{read_range(table), table.texts("skip"), table.texts("substitutes"),
                     table.inner_path("stub_library"), table.ordered_settings("stub_results")};
  for (const auto& [glob, result] : rules.stub_results) table.table("stub_results").number(glob);
  if (!rules.versions.empty()) table.required_text("stub_library");
  return rules;
}

WheelRules read_wheel_rules(const Table& table) {
  Table marker = table.table("old_abi");
  marker.allow({"file", "text", "versions"});
  Table exact = table.table("exact_code");
  exact.allow({"gpus", "cuda"});
  WheelRules rules{.project = table.required_text("project"),
                   .pythons = table.texts("pythons"),
                   .gpu_files = table.texts("gpu_files"),
                   .gpu_flags_file = table.inner_path("gpu_flags_file"),
                   .cuda_version_file = table.inner_path("cuda_version_file"),
                   .exact_code = {exact.texts("gpus"), read_range(exact, "cuda")},
                   .required = table.texts("required"),
                   .beside = lists_by_key(table.table("beside")),
                   .old_abi = {marker.inner_path("file"), marker.text("text"), read_range(marker)},
                   .systems = read_systems(table),
                   .take = read_take(table),
                   .load = read_path_pairs(table, "load", false),
                   .needed = table.ordered_settings("needed"),
                   .weaken = lists_by_key(table.table("weaken")),
                   .hide = lists_by_key(table.table("hide")),
                   .cpu_part = read_cpu_part(table.table("cpu_part"))};
  for (const auto& each : table.tables("platform")) {
    each.allow({"triple", "tags", "versions", "gpu", "default"});
    rules.platforms.push_back({each.required_text("triple"), each.texts("tags"), read_range(each),
                               read_range(each, "gpu"), each.version("default")});
  }
  for (const auto& each : table.tables("unfit")) {
    each.allow({"versions", "cpus", "why"});
    rules.cpu_exclusions.push_back({read_range(each), each.texts("cpus"), each.required_text("why")});
  }
  if (!rules.platforms.empty() && (rules.pythons.empty() || !std::ranges::all_of(rules.pythons, is_version)))
    throw table.error_at_key("pythons", "'pythons' must list versions of Python", R"(write it as ["3.10", "3.13"])");
  return rules;
}

ProviderRecipe read_wheel(const fs::path& folder) {
  Table table = Table::load(folder / "wheel.toml");
  ProviderRecipe recipe = read_common(
      table, folder,
      {"project", "pythons", "platform", "unfit", "gpu_files", "gpu_flags_file", "required", "beside", "old_abi",
       "take", "load", "needed", "licenses", "os", "weaken", "hide", "cpu_part", "cuda_version_file", "exact_code"});
  recipe.rules = read_wheel_rules(table);
  recipe.licenses = read_licenses(table);
  return recipe;
}

ProviderRecipe read_toolkit(const fs::path& folder) {
  Table table = Table::load(folder / "toolkit.toml");
  ProviderRecipe recipe = read_common(table, folder, {"take", "marks"});
  recipe.rules = ToolkitRules{read_take(table), table.ordered_settings("marks")};
  return recipe;
}

CmakeJob read_job(const Table& table) {
  return {table.inner_path("cmake_dir"), table.settings("options"), table.texts("targets"),
          read_path_pairs(table, "install", false)};
}

void read_groups(const fs::path& folder, SourceRules& rules) {
  for (const auto& group : Table::load(folder / "accelerate.toml").allow({"format", "group"}).tables("group")) {
    group.allow({"name", "files", "except", "header", "flags", "batch", "harmless"});
    rules.groups.push_back({group.required_text("name"), group.texts("files"), group.texts("except"),
                            group.inner_path("header"), group.texts("flags"), group.number("batch"),
                            group.texts("harmless")});
    if (!group.has("header")) continue;
    fs::path header = group.text("header");
    rules.headers[header] = recipe_file(group, "header", folder);
    for (const auto& name : list_folder(folder / header.parent_path())) {
      fs::path neighbour = header.parent_path() / name;
      if (neighbour.extension() == header.extension()) rules.headers[neighbour] = read_file(folder / neighbour);
    }
  }
}

CheckoutRules read_checkout_rules(const Table& table) {
  table.allow({"version_file", "repository", "bundled"});
  CheckoutRules rules{table.inner_path("version_file"), table.text("repository"), {}};
  for (const auto& each : table.tables("bundled")) {
    each.allow({"package", "folder", "versions"});
    rules.submodules.push_back({each.required_text("package"), required_path(each, "folder"), read_range(each)});
  }
  return rules;
}

SourceRules read_source_rules(const Table& table, const fs::path& folder, const Strings& job_keys) {
  SourceRules rules{.tools = table.texts("tools"),
                    .needs = read_needs(table),
                    .omit = table.texts("omit"),
                    .data = read_data_paths(table),
                    .whole_archives = table.texts("whole_archives"),
                    .checkout = read_checkout_rules(table.table("own")),
                    .job = read_job(table),
                    .host_only = table.flag("host_only"),
                    .environment = table.settings("environment"),
                    .generate = read_commands(table),
                    .disk_mb = table.number("disk_mb", 300),
                    .job_memory_mb = std::max<std::int64_t>(table.number("job_memory_mb", 400), 1)};
  if (table.has("host")) rules.host_job = read_job(table.table("host").allow(job_keys));
  if (fs::exists(folder / "accelerate.toml")) read_groups(folder, rules);
  return rules;
}

ProviderRecipe read_source(const fs::path& folder) {
  const Strings job_keys = {"cmake_dir", "options", "targets", "install"};
  Table table = Table::load(folder / "source.toml");
  ProviderRecipe recipe =
      read_common(table, folder,
                  concatenated({"release", "licenses", "tools", "needs", "environment", "generate", "disk_mb",
                                "job_memory_mb", "host", "host_only", "omit", "own", "whole_archives", "data"},
                               job_keys));
  recipe.releases = read_releases(table, {"gcc", "beside"});
  recipe.licenses = read_licenses(table);
  recipe.rules = read_source_rules(table, folder, job_keys);
  if (fs::exists(folder / "fixes.toml")) {
    for (const auto& fix : Table::load(folder / "fixes.toml").allow({"format", "fix"}).tables("fix"))
      recipe.fixes.push_back(read_fix(fix));
  }
  for (const auto& name : list_folder(folder / "cases")) {
    if (name.ends_with(".toml"))
      read_cases(Table::load(folder / "cases" / name).allow({"format", "file", "fix", "when", "limit"}), folder, true,
                 recipe);
  }

  return recipe;
}

}  // namespace

std::map<std::string, ProviderRecipe> load_provider_recipes(const fs::path& folder) {
  std::map<std::string, ProviderRecipe> recipes;
  if (fs::exists(folder / "debian.toml")) recipes[kDebian] = read_debian(folder);
  if (fs::exists(folder / "wheel.toml")) recipes[kWheel] = read_wheel(folder);
  if (fs::exists(folder / "toolkit.toml")) recipes[kToolkit] = read_toolkit(folder);
  if (fs::exists(folder / "source.toml")) recipes[kSource] = read_source(folder);
  return recipes;
}

}  // namespace crosstorch
