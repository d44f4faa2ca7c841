// Plans for a board's own system and for current releases.
#include "spec/version.hpp"
#include "support/plans.hpp"

namespace crosstorch {
namespace {

using testing::AllOf;
using testing::Contains;

TEST(Distribution, DecidesTheBaseOfEveryPackage) {
  EXPECT_EQ(summary("pi4 --os bookworm --torch 2.16"), "debian-12, wheel 2.16, wheel, debian 4.6.0");
  EXPECT_EQ(summary("pi4 --os Trixie"), "debian-13, debian 2.6.0, debian 0.21.0, debian 4.10.0");
  EXPECT_EQ(summary("pi4 --os raspios-bookworm --torch 1.13"), "debian-12, debian 1.13.1, debian 0.14.1, debian 4.6.0");
  EXPECT_EQ(plan_of("pi4 --os debian-12 --from source").base.name, "debian-12");
  EXPECT_THAT(refusal("pi4 --os bookworm --from debian"), HasSubstr("is built for debian-13, not for Debian 12"));
}

TEST(Distribution, NoBaseIsNewerThanItsSystem) {
  for (const auto& system : catalog().distributions) {
    if (system.base.empty()) continue;
    const Base& base = catalog().base(system.base);
    EXPECT_FALSE(is_older(system.glibc, base.glibc) || is_older(system.glibcxx, base.glibcxx)) << system.name;
    Plan plan = plan_of("orin --torch latest --os " + system.name);
    EXPECT_EQ(plan.base.name, base.name);
    EXPECT_EQ(contains(join(plan.reasons, "\n"), "is not used"), !system.has_own_base) << system.name;
  }
}

TEST(Distribution, RefusesWhatCannotRunThere) {
  EXPECT_THAT(refusal("pi4 --os bokworm"), HasSubstr("did you mean 'bookworm'?"));
  EXPECT_THAT(refusal("x86-64 --os jetpack-6"), HasSubstr("JetPack 6 is for aarch64, and x86-64 is x86_64"));
  EXPECT_THAT(refusal("jetson-nano --os jetpack-4 --from source"),
              AllOf(HasSubstr("JetPack 4 has 2.27"), HasSubstr("--sysroot")));
  EXPECT_THAT(refusal("pi4 --os trixie --glibc 2.31"), HasSubstr("has glibc 2.41, and --glibc is 2.31"));
  EXPECT_THAT(refusal("riscv64 --os bookworm"), HasSubstr("is not built for riscv64"));
  EXPECT_THAT(refusal("mac --os bookworm"), HasSubstr("--os is for linux"));
  EXPECT_THAT(refusal("pi5 --with cuda"), HasSubstr("it has no NVIDIA GPU"));
}

TEST(Distribution, OfATargetFileYieldsToTheFlag) {
  Tool tool;
  std::string board = tool.path("board.toml");
  write_file(board, "os = 'raspios-bookworm'\n" + read_file(checkout_path() / "data/targets/raspberry-pi-4.toml"));
  EXPECT_EQ(plan_of(board).base.name, "debian-12");
  EXPECT_EQ(plan_of(board + " --os trixie").base.name, "debian-13");
  EXPECT_EQ(plan_of(board + " --glibc 2.31 --from source").base.name, "debian-11");
}

TEST(Latest, IsTheNewestOfTheProviderAndNeverTheDefault) {
  EXPECT_EQ(summary("a53"), "debian-13, debian 2.6.0, debian 0.21.0, debian 4.10.0");
  EXPECT_TRUE(step_of(plan_of("a53 --torch latest"), "torch").pip.latest);
  EXPECT_THAT(step_of(plan_of("a53 --torch latest"), "torch").pip.avoid, Contains("2.10"));
  EXPECT_EQ(step_of(plan_of("riscv64 --torch latest"), "torch").version, "2.14.1");
  EXPECT_EQ(step_of(plan_of("a53 --torch latest --from debian --glibc 2.36"), "torch").version, "1.13.1");
}

TEST(GpuWheel, NeedsOpenBlasOnArmAlone) {
  EXPECT_THAT(step_of(plan_of("pi4 --torch 2.16"), "torch").sysroot, Contains("openblas"));
  EXPECT_THAT(step_of(plan_of("x86-64-v3 --torch 2.16"), "torch").sysroot,
              AllOf(Contains("base"), Not(Contains("openblas"))));
  EXPECT_FALSE(step_of(plan_of("pi4 --torch 2.9"), "torch").is_gpu_wheel);
  EXPECT_FALSE(step_of(plan_of("x86-64 --torch 2.16 --with cuda"), "torch").is_gpu_wheel);
}

TEST(Hints, NameTheNearestReleaseAndOnlyCommandsThatPlan) {
  EXPECT_THAT(refusal("pi4 --torch 2.10"), HasSubstr("the nearest that do: 2.9 and 2.11"));
  constexpr std::string_view kCommand = "    crosstorch build ";
  int commands = 0;
  for (const char* line : {"pi4 --torch 2.10", "pi4 --os bookworm --torch 2.6 --apt libcurl4", "a53 --torch 1.5",
                           "x86-64 --torch 2.3 --from debian"}) {
    for (const auto& hint : split(refusal(line), "\n")) {
      if (!hint.starts_with(kCommand)) continue;
      ++commands;
      EXPECT_EQ(refusal(hint.substr(kCommand.size())), "") << hint;
    }
  }
  EXPECT_GT(commands, 8);
}

TEST(Suggestion, AddsOpenMpUnlessItIsLeftOutOrBuilt) {
  auto has_libomp = [](const Plan& plan) { return has(plan.sysroot, "libomp"); };
  for (const char* line : {"a53", "pi4 --torch 2.9", "pi4 --os bookworm --without torch"})
    EXPECT_TRUE(has_libomp(plan_of(line))) << line;
  for (const char* line :
       {"a53 --without libomp", "a53 --with openmp", "a53 --from source", "x86-64 --from torch=source", "mac"})
    EXPECT_FALSE(has_libomp(plan_of(line))) << line;
}

TEST(Distribution, ThirtyTwoBitRaspberryPiOsSharesNoCxxLibrariesWithItsBase) {
  auto reasons = [](const std::string& line) { return join(plan_of(line + " --from source").reasons, "\n"); };
  for (const char* system : {"raspios-bullseye", "raspios-bookworm", "raspios-trixie"}) {
    EXPECT_THAT(reasons(fmt::format("armv7 --os {}", system)), HasSubstr("for arm have another ABI"));
    EXPECT_THAT(reasons(fmt::format("pi4 --os {}", system)), Not(HasSubstr("ABI")));
  }
  EXPECT_THAT(reasons("armv7 --os bookworm"), Not(HasSubstr("ABI")));
  Plan own = plan_of("armv7 --os raspios-bookworm --from source", {.device_sysroot = DeviceSysrootFacts{"2.36", true}});
  EXPECT_EQ(own.base.name, kDeviceSysrootBase);
  EXPECT_THAT(join(own.reasons, "\n"), Not(HasSubstr("ABI")));
}

}  // namespace
}  // namespace crosstorch
