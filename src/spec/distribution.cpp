#include "spec/distribution.hpp"

#include "spec/condition.hpp"
#include "spec/version.hpp"

namespace crosstorch {
namespace {

std::string required_version(const Table& table, const std::string& key) {
  if (is_version(table.version(key))) return table.version(key);
  throw table.error_at_key(key, fmt::format("'{}' must be a version", key));
}

Distribution load_distribution(const fs::path& file) {
  Table table = Table::load(file);
  table.require_format(1).allow({"format", "summary", "aliases", "arch", "base", "own_base", "glibc", "glibcxx",
                                 "source", "identify", "gpus", "cuda", "own_cuda", "other_cxx_abi"});
  Table identify = table.table("identify");
  identify.allow({"id", "version", "marker"});
  Distribution distribution{
      .name = file.stem(),
      .summary = table.required_text("summary"),
      .aliases = table.texts("aliases"),
      .arches = table.one_or_more("arch"),
      .base = table.text("base"),
      .has_own_base = table.flag("own_base"),
      .glibc = required_version(table, "glibc"),
      .glibcxx = required_version(table, "glibcxx"),
      .identify = {identify.one_or_more("id"), identify.version("version"), identify.text("marker")},
      .other_cxx_abi = table.one_or_more("other_cxx_abi"),
      .gpus = read_range(table, "gpus"),
      .cuda = read_range(table, "cuda"),
      .has_own_cuda = table.flag("own_cuda")};
  for (const auto& source : table.tables("source"))
    distribution.sources.push_back(
        read_apt_source(source.allow({"urls", "suite", "components", "keyring"}), file.parent_path()));
  return distribution;
}

}  // namespace

std::vector<Distribution> load_distributions(const DataFolders& data) {
  std::vector<Distribution> all;
  for (const auto& name : data.list("distributions")) {
    if (name.ends_with(".toml")) all.push_back(load_distribution(data.require(fs::path("distributions") / name)));
  }
  return all;
}

Distribution find_distribution(const std::vector<Distribution>& all, const std::string& name) {
  Strings names;
  for (const auto& each : all) {
    if (lower(each.name) == lower(name) || has(each.aliases, lower(name))) return each;
    names.push_back(each.name);
  }
  throw bad_input(fmt::format("unknown system '{}'", name), suggest(name, names));
}

}  // namespace crosstorch
