#include "device/probe.hpp"

#include <re2/re2.h>
#include <toml++/toml.h>

#include <sstream>

#include "device/remote_shell.hpp"
#include "os/files.hpp"
#include "spec/catalog.hpp"
#include "spec/document.hpp"
#include "spec/version.hpp"

namespace crosstorch {
namespace {

// A board can report any bytes, so only printable ASCII without quotes and backslashes is kept.
std::string printable(std::string text) {
  RE2::GlobalReplace(&text, RE2(R"([^ -~]|["\\])", RE2::Latin1), "");
  return text;
}

// The values of "key: value" lines. A key of /proc/cpuinfo has one for each core.
class DeviceFacts {
 public:
  explicit DeviceFacts(const std::string& text) {
    for (const auto& line : split(text, "\n")) {
      size_t colon = line.find(':');
      if (colon != std::string::npos)
        values_[trim(line.substr(0, colon))].push_back(printable(trim(line.substr(colon + 1))));
    }
  }

  Strings all(const std::string& key) const { return values_.contains(key) ? values_.at(key) : Strings{}; }
  std::string first(const std::string& key) const { return values_.contains(key) ? values_.at(key).front() : ""; }

  bool every_core_has(const std::string& key, const std::string& feature) const {
    return values_.contains(key) &&
           std::ranges::all_of(all(key), [&](const std::string& list) { return has(split(list, " "), feature); });
  }

  // Each core is named IMPLEMENTER:PART.
  Strings cores() const {
    Strings cores = all("CPU implementer");
    Strings parts = all("CPU part");
    cores.resize(std::min(cores.size(), parts.size()));
    for (size_t i = 0; i < cores.size(); ++i) cores[i] += ":" + parts[i];
    return cores;
  }

 private:
  std::map<std::string, Strings> values_;
};

Table choose_cpu(const Table& arch, const DeviceFacts& facts) {
  auto is_present = [cores = facts.cores()](const std::string& core) { return has(cores, core); };
  auto is_common = [&](const std::string& feature) { return facts.every_core_has(arch.text("features"), feature); };
  for (const auto& cpu : arch.tables("cpu")) {
    cpu.allow({"name", "cores", "features", "cpu_flags", "link_flags", "qemu_cpu", "options"});
    if (cpu.has("cores") && std::ranges::none_of(cpu.texts("cores"), is_present)) continue;
    if (std::ranges::all_of(cpu.texts("features"), is_common)) return cpu;
  }
  throw failure(fmt::format("the device's CPU lacks {}, which every target of its architecture needs",
                            arch.tables("cpu").empty() ? "an entry in cpus.toml"
                                                       : join(arch.tables("cpu").back().texts("features"), " or ")));
}

std::string lacking_modifiers(const Table& arch, const DeviceFacts& facts) {
  std::string modifiers;
  for (const auto& [feature, modifier] : arch.ordered_settings("lacking")) {
    if (!facts.every_core_has(arch.text("features"), feature)) modifiers += modifier;
  }
  return modifiers;
}

std::string quoted_text(const std::string& text) {
  toml::value<std::string> value(text);
  std::ostringstream quoted;
  quoted << toml::toml_formatter(value, toml::format_flags::none);
  return quoted.str();
}

std::string quoted_list(Strings words) {
  for (auto& word : words) word = quoted_text(word);
  return "[" + join(words, ", ") + "]";
}

// A distribution with a marker file wins over the one that it is derived from, which has the same id and version.
std::string identify_distribution(const DeviceFacts& facts, const std::vector<Distribution>& distributions) {
  std::string found;
  for (const auto& each : distributions) {
    if (!has(each.identify.ids, facts.first("release id")) || each.identify.version != facts.first("release version") ||
        (!each.arches.empty() && !has(each.arches, find_arch(facts.first("arch")).name)))
      continue;
    if (each.identify.marker.empty()) {
      found = each.name;
    } else if (has(facts.all("marker"), each.identify.marker)) {
      return each.name;
    }
  }
  return found;
}

Strings glibc_platform_lines(const Table& arch, const DeviceFacts& facts,
                             const std::vector<Distribution>& distributions) {
  Strings lines = {"triple = " + quoted_text(arch.text("triple")),
                   "debian_arch = " + quoted_text(arch.text("debian_arch"))};
  std::string version;
  std::string bits = std::to_string(arch.number("bits", 64));
  if ((!facts.first("bits").empty() && facts.first("bits") != bits) ||
      !RE2::PartialMatch(facts.first("libc"), R"((?i)(?:glibc|gnu libc).*?(\d+\.\d+)[\d.]*$)", &version)) {
    lines.push_back(fmt::format(
        "# The board has no {}-bit glibc, so a program needs the loader that `crosstorch bundle` adds.", bits));
    if (facts.first("bits") == "32" && arch.has("narrow_target"))
      lines.push_back(
          fmt::format("# To use the board's 32-bit libraries instead, build for {}.", arch.text("narrow_target")));
    return lines;
  }
  if (std::string name = identify_distribution(facts, distributions); !name.empty())
    lines.push_back("os = " + quoted_text(name));
  lines.push_back("glibc = " + quoted_text(version));
  return lines;
}

Target shipped_target(const std::string& os, const std::string& arch, const DataFolders& data) {
  for (const auto& target : Catalog::load(data).targets) {
    if (target.os == os && target.arch == arch) return target;
  }
  throw failure(fmt::format("the device is {} on {}, for which crosstorch has no target", os, quoted_text(arch)));
}

// For a platform without glibc. The version is at most that of the shipped target, because the platform SDK may not
// support a newer one.
Strings platform_lines(const std::string& os, const DeviceFacts& facts, const DataFolders& data) {
  Target usual = shipped_target(os, find_arch(facts.first("arch")).name, data);
  std::string level = facts.first("version");
  return {"triple = " + quoted_text(usual.triple), "os = " + quoted_text(usual.os),
          "os_version = " +
              quoted_text(is_version(level) ? std::min(level, usual.os_version, is_older) : usual.os_version)};
}

}  // namespace

std::string target_file_for(const std::string& description, const std::string& os, const DataFolders& data,
                            const std::vector<Distribution>& distributions) {
  DeviceFacts facts(description);
  const Platform& platform = find_platform(os);
  // All of Apple's computers with one architecture run the same code, so the shipped target fits.
  if (platform.format != BinaryFormat::kElf) {
    Target target = shipped_target(os, find_arch(facts.first("arch")).name, data);
    return read_file(data.require(fs::path("targets") / (target.name + ".toml")));
  }
  Table known = Table::load(data.require("device/cpus.toml")).require_format(1).allow({"format", "arch"}).table("arch");
  std::string name = find_arch(facts.first("arch")).name;
  if (!known.has(name)) {
    throw failure(
        fmt::format("the device is {}, and crosstorch knows {}", quoted_text(name), join(known.keys(), ", ")));
  }
  Table arch =
      known.table(name).allow({"triple", "debian_arch", "features", "lacking", "cpu", "bits", "narrow_target"});
  Table cpu = choose_cpu(arch, facts);
  std::string board = facts.first("board");
  std::string flags = quoted_list(expand(cpu.texts("cpu_flags"), {{"lacking", lacking_modifiers(arch, facts)}}));
  Strings lines = {"format = 1",
                   "summary = " + quoted_text(board.empty() ? cpu.text("name") : board + " (" + cpu.text("name") + ")"),
                   "arch = " + quoted_text(name)};
  append(lines,
         platform.uses_glibc ? glibc_platform_lines(arch, facts, distributions) : platform_lines(os, facts, data));
  lines.push_back("cpu_flags = " + flags);
  if (platform.uses_glibc) lines.push_back("gcc_flags = " + flags);
  if (cpu.has("link_flags")) lines.push_back("link_flags = " + quoted_list(cpu.texts("link_flags")));
  if (cpu.has("qemu_cpu") && platform.uses_glibc) lines.push_back("qemu_cpu = " + quoted_text(cpu.text("qemu_cpu")));
  Table options = cpu.table("options");
  for (const auto& package : options.keys()) {
    lines.push_back("\n[options." + package + "]");
    for (const auto& [key, value] : options.settings(package)) lines.push_back(key + " = " + quoted_text(value));
  }
  return join(lines, "\n") + "\n";
}

std::string probe(const std::string& where, const DataFolders& data) {
  if (!is_board(where) && where != kNativeTarget) {
    throw bad_input(fmt::format("probe does not know '{}'", where),
                    "give ssh://[USER@]HOST[:PORT], adb[:SERIAL] or native");
  }
  std::vector<Distribution> distributions = load_distributions(data);
  Strings request = {"describe"};
  for (const auto& each : distributions) {
    if (!each.identify.marker.empty()) request.push_back(each.identify.marker);
  }
  RemoteShell board(where, data);
  return target_file_for(board.ask(request).output, board.os(), data, distributions);
}

}  // namespace crosstorch
