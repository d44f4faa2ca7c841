#include "spec/platform.hpp"

#include "os/system.hpp"
#include "spec/data_folders.hpp"
#include "spec/document.hpp"

namespace crosstorch {
namespace {

HostRules read_host_rules(const Table& table) {
  table.allow({"builds_for", "usual_clang", "oldest_clang", "linker", "archiver", "install_help"});
  return {table.texts("builds_for"), table.version("usual_clang"), table.version("oldest_clang"),
          table.text("linker"),      table.text("archiver"),       table.text("install_help")};
}

Platform read_platform(const std::string& name, const Table& table) {
  table.require_format(1).allow({"format",
                                 "binaries",
                                 "glibc",
                                 "library_suffix",
                                 "allowed_flags",
                                 "sdk",
                                 "wheel_tag",
                                 "toolchain_file",
                                 "link_flags",
                                 "static_link_flags",
                                 "cmake_options",
                                 "template_values",
                                 "sdk_entries",
                                 "app_libraries",
                                 "audits",
                                 "uname",
                                 "adb",
                                 "root_loader",
                                 "root_cpus",
                                 "run_help",
                                 "lower_version_help",
                                 "host"});
  return {.name = name,
          .format = table.text("binaries") == "mach-o" ? BinaryFormat::kMachO : BinaryFormat::kElf,
          .uses_glibc = table.flag("glibc"),
          .library_suffix = table.required_text("library_suffix"),
          .allowed_flags = table.texts("allowed_flags"),
          .sdk_kind = table.text("sdk"),
          .wheel_tag = table.text("wheel_tag"),
          .toolchain_file = table.required_text("toolchain_file"),
          .link_flags = table.texts("link_flags"),
          .static_link_flags = table.texts("static_link_flags"),
          .cmake_options = table.settings("cmake_options"),
          .template_values = table.settings("template_values"),
          .sdk_entries = table.texts("sdk_entries"),
          .app_libraries = table.text("app_libraries"),
          .audits = table.texts("audits"),
          .uname = table.text("uname"),
          .uses_adb = table.flag("adb"),
          .root_loader = table.text("root_loader"),
          .root_cpus = table.settings("root_cpus"),
          .run_help = table.text("run_help"),
          .lower_version_help = table.text("lower_version_help"),
          .host = read_host_rules(table.table("host"))};
}

std::vector<Platform> load_platforms(const DataFolders& data) {
  data.require("systems");
  std::vector<Platform> platforms;
  for (const auto& name : data.list("systems")) {
    if (auto file = data.find(fs::path("systems") / name / "platform.toml"))
      platforms.push_back(read_platform(name, Table::load(*file)));
  }
  return platforms;
}

std::vector<Arch> load_arches(const DataFolders& data) {
  Table all = Table::load(data.require("architectures.toml")).require_format(1).allow({"format", "arch"}).table("arch");
  std::vector<Arch> arches;
  for (const auto& name : all.keys()) {
    Table table = all.table(name).allow({"uname", "qemu", "app_abi", "cmake", "also_runs", "large_page", "page_help"});
    arches.push_back({name, table.texts("uname"), table.text("qemu", name), table.text("app_abi"),
                      table.text("cmake", name), table.texts("also_runs"),
                      static_cast<std::uint64_t>(table.number("large_page")), table.text("page_help")});
  }
  return arches;
}

}  // namespace

const std::vector<Platform>& all_platforms() {
  static const std::vector<Platform> kPlatforms = load_platforms(DataFolders::standard());
  return kPlatforms;
}

Strings platform_names() {
  Strings names;
  for (const auto& platform : all_platforms()) names.push_back(platform.name);
  return names;
}

const Platform& find_platform(const std::string& name) {
  auto found = std::ranges::find(all_platforms(), name, &Platform::name);
  if (found == all_platforms().end()) throw bad_input("unknown system '" + name + "'", suggest(name, platform_names()));
  return *found;
}

const Platform& host_platform() { return find_platform(host_os()); }

Arch find_arch(const std::string& name) {
  static const std::vector<Arch> kArches = load_arches(DataFolders::standard());
  auto found =
      std::ranges::find_if(kArches, [&](const Arch& arch) { return arch.name == name || has(arch.uname, name); });
  return found == kArches.end() ? Arch{.name = name, .qemu = name, .cmake = name} : *found;
}

Error wrong_platform(const std::string& subject, const Strings& allowed, const std::string& target,
                     const std::string& os, const std::string& help) {
  return bad_input(fmt::format("{} is for {}, and {} is {}", subject, join(allowed, " and "), target, os), help);
}

}  // namespace crosstorch
