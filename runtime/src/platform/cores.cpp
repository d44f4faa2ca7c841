#include "platform/cores.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <memory>
#include <string_view>
#include <vector>

namespace crosstorch::runtime {
namespace {

constexpr int kNoQuota = std::numeric_limits<int>::max();

// Empty if the file cannot be read.
std::string text_of_file(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::string text;
  std::array<char, 4096> block{};
  while (file != nullptr && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  }
  return text;
}

std::vector<std::string_view> fields_of(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  for (std::size_t start = 0; start <= text.size(); start += fields.back().size() + 1) {
    fields.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return fields;
}

bool lists_cpu(std::string_view names) { return std::ranges::count(fields_of(names, ','), "cpu") != 0; }

// 0 if the text does not start with a number.
std::int64_t number_in(std::string_view text) {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// Without a quota, version 2 has "max" in place of the time, and version 1 has -1.
int quota_of_group(const std::string& folder, bool is_version_2) {
  const std::string text =
      is_version_2 ? text_of_file(folder + "/cpu.max")
                   : text_of_file(folder + "/cpu.cfs_quota_us") + " " + text_of_file(folder + "/cpu.cfs_period_us");
  const std::vector<std::string_view> fields = fields_of(text, ' ');
  const std::int64_t time = number_in(fields.front());
  const std::int64_t period = number_in(fields.back());
  if (time <= 0 || period <= 0) return kNoQuota;
  return static_cast<int>(std::min<std::int64_t>((time - 1) / period + 1, kNoQuota));
}

// `mount` is a line of mountinfo. In a container, the mount shows only the groups under the one in its fourth field.
int quota_under_mount(const std::string& root, std::string_view mount, std::string_view group, bool is_version_2) {
  const std::vector<std::string_view> fields = fields_of(mount, ' ');
  if (fields.size() < 10) return kNoQuota;
  const std::string_view type = fields[fields.size() - 3];
  if (is_version_2 ? type != "cgroup2" : type != "cgroup" || !lists_cpu(fields.back())) return kNoQuota;
  if (fields[3] != "/") {
    if (!group.starts_with(fields[3])) return kNoQuota;
    group.remove_prefix(fields[3].size());
  }
  std::string folder = root + std::string(fields[4]);
  int quota = kNoQuota;
  for (const std::string_view name : fields_of(group, '/')) {
    folder.append("/").append(name);
    quota = std::min(quota, quota_of_group(folder, is_version_2));
  }
  return quota;
}

#ifdef __APPLE__
int allowed_cores() { return std::max(1, static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN))); }
#else
int allowed_cores() {
  // One cpu_set_t holds 1024 cores, and the call fails if the kernel supports more than the mask holds.
  std::array<cpu_set_t, 8> mask{};
  return sched_getaffinity(0, sizeof(mask), mask.data()) == 0 ? CPU_COUNT_S(sizeof(mask), mask.data()) : 1;
}
#endif

}  // namespace

std::optional<int> cpu_quota(const std::string& root) {
  const std::string groups = text_of_file(root + "/proc/self/cgroup");
  const std::string mounts = text_of_file(root + "/proc/self/mountinfo");
  int quota = kNoQuota;
  for (const std::string_view line : fields_of(groups, '\n')) {
    // A line is ID:CONTROLLERS:PATH, and the path may have colons too.
    const std::vector<std::string_view> fields = fields_of(line, ':');
    if (fields.size() < 3 || !(fields[1].empty() || lists_cpu(fields[1]))) continue;
    const std::string_view group = line.substr(fields[0].size() + fields[1].size() + 2);
    for (const std::string_view mount : fields_of(mounts, '\n')) {
      quota = std::min(quota, quota_under_mount(root, mount, group, fields[1].empty()));
    }
  }
  return quota == kNoQuota ? std::nullopt : std::optional(quota);
}

int usable_cores(const std::string& root) { return std::min(allowed_cores(), cpu_quota(root).value_or(kNoQuota)); }

}  // namespace crosstorch::runtime
