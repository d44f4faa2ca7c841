#include "sdk/emulated_cpu.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "os/files.hpp"
#include "spec/document.hpp"

namespace crosstorch {
namespace {

constexpr const char* kCpuFolder = "sys/devices/system/cpu";
constexpr std::int64_t kCacheLinesPerKb = 16;

Table load_emulated_cpus(const DataFolders& data) {
  Table all = Table::load(data.require("device/emulated_cpus.toml"));
  return all.require_format(1).allow({"format", "files", "core_files", "cache_files", "arch"});
}

Table find_cpu_model(const Table& arch, const std::string& qemu_cpu) {
  for (const auto& model : arch.tables("model")) {
    model.allow({"qemu_cpus", "features", "values", "caches"});
    if (!model.has("qemu_cpus") || has(model.texts("qemu_cpus"), qemu_cpu.substr(0, qemu_cpu.find(',')))) return model;
  }
  throw arch.error_at_key("model", "no model describes " + qemu_cpu, "end the list with one that has no qemu_cpus");
}

// The model's features, less those that cpu_flags or a `-feature` of qemu_cpu switch off.
Strings listed_features(const Table& arch, const Table& model, const Target& target) {
  Strings removed;
  for (const auto& [modifier, features] : arch.settings("removed_by")) {
    if (contains(join(target.cpu_flags, " "), modifier)) append(removed, split(features, " "));
  }
  Strings features = split(model.text("features"), " ");
  std::erase_if(features, [&, switches = split(target.qemu_cpu, ",")](const std::string& feature) {
    return has(removed, feature) || has(switches, "-" + feature) || has(switches, feature + "=off");
  });
  return features;
}

// The kernel prints a mask as 32-bit hexadecimal words with commas between them, the highest first.
std::string core_mask(int first, int last, int core_count) {
  std::vector<std::uint32_t> words((core_count + 31) / 32);
  for (int core = first; core <= last; ++core) words[core / 32] |= 1U << (core % 32);
  std::ranges::reverse(words);
  return fmt::format("{:08x}", fmt::join(words, ","));
}

void add_cpu_files(const fs::path& folder, const StringMap& templates, const StringMap& values, StringMap& files) {
  for (const auto& [name, text] : templates) files[folder / name] = expand(text, values) + "\n";
}

void add_cache_files(const fs::path& core_folder, const StringMap& templates, const Table& model, StringMap values,
                     StringMap& files) {
  std::vector<Table> caches = model.tables("caches");
  for (size_t index = 0; index < caches.size(); ++index) {
    fs::path folder = core_folder / fmt::format("cache/index{}", index);
    const Table& cache = caches[index].allow({"level", "type", "kb", "ways", "shared"});
    for (const char* key : {"level", "kb", "ways"}) values[key] = std::to_string(cache.number(key));
    values["type"] = cache.required_text("type");
    values["sets"] =
        std::to_string(cache.number("kb") * kCacheLinesPerKb / std::max<std::int64_t>(cache.number("ways"), 1));
    values["sharers"] = values.at(cache.flag("shared") ? "cores" : "core");
    values["sharers_mask"] = values.at(cache.flag("shared") ? "cores_mask" : "core_mask");
    add_cpu_files(folder, templates, values, files);
  }
}

}  // namespace

StringMap emulated_cpu_files(const Target& target, const DataFolders& data, int core_count) {
  Table all = load_emulated_cpus(data);
  if (target.qemu_cpu.empty() || !all.table("arch").has(target.arch)) return {};
  Table arch = all.table("arch").table(target.arch).allow({"cpuinfo", "core_files", "removed_by", "model"});
  Table model = find_cpu_model(arch, target.qemu_cpu);
  StringMap values = model.settings("values");
  values["features"] = join(listed_features(arch, model, target), " ");
  values["core_count"] = std::to_string(core_count);
  values["cores"] = core_count == 1 ? "0" : fmt::format("0-{}", core_count - 1);
  values["cores_mask"] = core_mask(0, core_count - 1, core_count);
  StringMap files;
  add_cpu_files(kCpuFolder, all.settings("files"), values, files);
  for (int core = 0; core < core_count; ++core) {
    values["core"] = std::to_string(core);
    values["core_mask"] = core_mask(core, core, core_count);
    fs::path folder = fs::path(kCpuFolder) / fmt::format("cpu{}", core);
    files["proc/cpuinfo"] += expand(arch.required_text("cpuinfo"), values) + "\n";
    add_cpu_files(folder, all.settings("core_files"), values, files);
    add_cpu_files(folder, arch.settings("core_files"), values, files);
    add_cache_files(folder, all.settings("cache_files"), model, values, files);
  }
  return files;
}

StringMap emulated_cpu_files(const Target& target, const DataFolders& data) {
  return emulated_cpu_files(target, data, static_cast<int>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L)));
}

std::optional<Strings> emulated_cpu_features(const Target& target, const DataFolders& data) {
  Table arches = load_emulated_cpus(data).table("arch");
  if (!arches.has(target.arch)) return std::nullopt;
  Table model = find_cpu_model(arches.table(target.arch), target.qemu_cpu);
  if (!model.has("qemu_cpus")) return std::nullopt;
  return listed_features(arches.table(target.arch), model, target);
}

void write_emulated_cpu(const fs::path& root, const Target& target, const DataFolders& data) {
  for (const auto& [path, text] : emulated_cpu_files(target, data)) write_file(root / path, text);
}

}  // namespace crosstorch
