// The CPU quota, on files like those of /proc and /sys.
#include "platform/cores.hpp"

#include <sched.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "check.hpp"

namespace {

using crosstorch::runtime::cpu_quota;
using crosstorch::runtime::usable_cores;

struct Root {
  Root() { EXPECT(mkdtemp(path.data()) != nullptr); }
  Root(const Root&) = delete;
  Root& operator=(const Root&) = delete;
  ~Root() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(path + name).parent_path());
    std::ofstream(path + name) << text << '\n';
  }

  std::string path = std::filesystem::temp_directory_path() / "cores-XXXXXX";
};

void version_2() {
  const Root root;
  EXPECT(!cpu_quota(root.path));
  root.write("/proc/self/cgroup", "0::/system.slice/a:b.service");
  root.write("/proc/self/mountinfo",
             "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw");
  root.write("/sys/fs/cgroup/system.slice/a:b.service/cpu.max", "max 100000");
  EXPECT(!cpu_quota(root.path));
  root.write("/sys/fs/cgroup/system.slice/a:b.service/cpu.max", "250000 100000");
  EXPECT(cpu_quota(root.path) == 3);
  root.write("/sys/fs/cgroup/system.slice/cpu.max", "100000 50000");
  EXPECT(cpu_quota(root.path) == 2);
  // A container sees its own group as the root.
  root.write("/proc/self/cgroup", "0::/");
  root.write("/sys/fs/cgroup/cpu.max", "20000 100000");
  EXPECT(cpu_quota(root.path) == 1 && usable_cores(root.path) == 1);
}

void version_1() {
  const Root root;
  root.write("/proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc/job\n0::/");
  root.write("/proc/self/mountinfo",
             "40 30 0:31 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
             "41 30 0:32 /docker/abc /sys/fs/cgroup/cpu,cpuacct rw master:1 - cgroup cgroup rw,cpu,cpuacct");
  for (const std::string folder : {"/sys/fs/cgroup/cpu,cpuacct", "/sys/fs/cgroup/cpu,cpuacct/job"}) {
    root.write(folder + "/cpu.cfs_quota_us", "-1");
    root.write(folder + "/cpu.cfs_period_us", "100000");
  }
  EXPECT(!cpu_quota(root.path));
  root.write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "400000");
  EXPECT(cpu_quota(root.path) == 4);
  root.write("/sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "150000");
  EXPECT(cpu_quota(root.path) == 2);
}

void affinity() {
  const Root root;
  cpu_set_t mask;
  EXPECT(sched_getaffinity(0, sizeof(mask), &mask) == 0 && usable_cores(root.path) == CPU_COUNT(&mask));
  int cores = 0;
  std::thread([&] {
    CPU_ZERO(&mask);
    CPU_SET(sched_getcpu(), &mask);
    if (sched_setaffinity(0, sizeof(mask), &mask) == 0) cores = usable_cores(root.path);
  }).join();
  EXPECT(cores == 1);
}

}  // namespace

void test_cores() {
  check("the quota of cgroup version 2", version_2);
  check("the quota of cgroup version 1", version_1);
  check("the affinity mask", affinity);
}
