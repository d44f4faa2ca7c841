#include "device/probe.hpp"

#include "spec/document.hpp"
#include "spec/target.hpp"
#include "support/tool.hpp"
#include "toolchain/toolchain.hpp"

namespace crosstorch {
namespace {

constexpr const char* kArmv80 = "fp asimd evtstrm crc32 cpuid";
constexpr const char* kArmv82 = "fp asimd aes pmull sha1 sha2 crc32 atomics fphp asimdhp asimdrdm lrcpc dcpop asimddp";

std::string core(const std::string& part, const std::string& features) {
  return fmt::format("processor\t: 0\nFeatures\t: {}\nCPU implementer\t: 0x41\nCPU part\t: {}\n\n", features, part);
}

std::string file_for(const std::string& description) {
  DataFolders data({checkout_path() / "data"});
  return target_file_for(description, kDefaultOs, data, load_distributions(data));
}

Target target_for(const std::string& description) {
  TemporaryFolder folder;
  write_file(folder.path() / "board.toml", file_for(description));
  return load_target(folder.path() / "board.toml");
}

Strings arm_flags(const std::string& cores) { return target_for("arch: aarch64\n" + cores).cpu_flags; }

TEST(Probe, ACoreWithoutCryptoGetsTheFlagsOfTheStockTarget) {
  Target target = target_for("arch: aarch64\nboard: A \"Pi\" 3\\\xff\n" + core("0xd03", kArmv80));
  Target stock = load_target(checkout_path() / "data/targets/cortex-a53.toml");
  EXPECT_EQ(target.summary, "A Pi 3 (Cortex-A53)");
  EXPECT_EQ(target.cpu_flags, stock.cpu_flags);
  EXPECT_EQ(target.link_flags, stock.link_flags);
  EXPECT_EQ(target.qemu_cpu, stock.qemu_cpu);
  EXPECT_EQ(target.options.at("openblas").at("TARGET"), "CORTEXA53");
}

TEST(Probe, MixedCoresGetWhatAllOfThemHave) {
  EXPECT_THAT(arm_flags(core("0xd08", "fp asimd aes crc32") + core("0xd03", "fp asimd aes crc32")),
              ElementsAre("-mcpu=cortex-a53", "-mfix-cortex-a53-835769"));
  EXPECT_THAT(arm_flags(core("0xd05", kArmv82) + core("0xd0b", kArmv82)), ElementsAre("-mcpu=cortex-a76"));
  EXPECT_THAT(arm_flags(core("0xd05", kArmv82) + core("0x001", kArmv80)), ElementsAre("-march=armv8-a+nocrypto"));
}

TEST(Probe, AnUnknownCoreIsJudgedByItsFeatures) {
  EXPECT_THAT(arm_flags(core("0xfff", kArmv82)), ElementsAre("-march=armv8.2-a+fp16+dotprod"));
  EXPECT_THAT(target_for("arch: x86_64\nflags\t: cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3 avx\n").cpu_flags,
              ElementsAre("-march=x86-64-v2"));
  EXPECT_EQ(target_for("arch: riscv64\nisa\t: rv64imafdc\n").triple, "riscv64-linux-gnu");
}

TEST(Probe, GlibcIsGivenOnlyWhereAProgramCouldUseIt) {
  auto glibc = [](const std::string& lines) {
    return Table::parse(file_for("arch: aarch64\n" + lines), "board").text("glibc");
  };
  EXPECT_EQ(glibc("bits: 64\nlibc: glibc 2.36\n"), "2.36");
  EXPECT_EQ(glibc("libc: ldd (Ubuntu GLIBC 2.27-3ubuntu1.6) 2.27\n"), "2.27");
  EXPECT_EQ(glibc("bits: 32\nlibc: glibc 2.36\n"), "");
  EXPECT_EQ(glibc("bits: 64\nlibc: musl libc 1.2\n"), "");
}

TEST(Probe, TheMostSpecificDistributionIsNamed) {
  auto os = [](const std::string& arch, const std::string& id, const std::string& version,
               const std::string& more = "") {
    return target_for(fmt::format("arch: {}\nlibc: glibc 2.36\nrelease id: {}\nrelease version: {}\n{}", arch, id,
                                  version, more))
        .distribution;
  };
  EXPECT_EQ(os("aarch64", "debian", "12"), "bookworm");
  EXPECT_EQ(os("aarch64", "debian", "12", "marker: /etc/rpi-issue\n"), "raspios-bookworm");
  EXPECT_EQ(os("armv7l", "raspbian", "12", "marker: /etc/rpi-issue\n" + core("0xc07", "vfp neon vfpv3")),
            "raspios-bookworm");
  EXPECT_EQ(os("x86_64", "debian", "12", "marker: /etc/rpi-issue\n"), "bookworm");
  EXPECT_EQ(os("aarch64", "ubuntu", "22.04", "marker: /etc/rpi-issue\n"), "ubuntu-22.04");
  EXPECT_EQ(os("aarch64", "ubuntu", "22.04", "marker: /etc/nv_tegra_release\n"), "jetpack-6");
  EXPECT_EQ(os("aarch64", "ubuntu", "18.04"), "");
  EXPECT_EQ(os("aarch64", "debian", ""), "");
  EXPECT_EQ(os("aarch64", "debian", "12", "bits: 32\n"), "");
}

TEST(Probe, TheRealShellFindsTheReleaseAndAMarker) {
  Tool tool;
  Strings release = split(tool.script(R"(. /etc/os-release; echo "$ID ${VERSION_ID:-}")").out, " \n");
  release.resize(2);
  fs::path marker = tool.path("it's a marker");
  write_file(tool.path("data/distributions/a-board.toml"),
             fmt::format("format = 1\nsummary = 'A'\nglibc = '2.31'\nglibcxx = '3.4.28'\n"
                         "identify = {{ id = '{}', version = '{}', marker = \"{}\" }}\n",
                         release[0], release[1], marker));
  DataFolders data({tool.path("data"), checkout_path() / "data"});
  EXPECT_THAT(probe("native", data), Not(HasSubstr("a-board")));
  write_file(marker, "");
  EXPECT_THAT(probe("native", data), HasSubstr("\nos = \"a-board\"\n"));
}

TEST(Probe, AnUnknownArchitectureIsNamed) {
  EXPECT_THAT(error_of([] { file_for("arch: armv6l\n"); }), HasSubstr("the device is \"armv6l\""));
}

TEST(Probe, A32BitArmGetsTheFlagsOfItsFeatures) {
  auto board = [](const std::string& features) {
    return "arch: armv7l\nbits: 32\nlibc: glibc 2.36\nrelease id: debian\nrelease version: 12\n" +
           core("0xc07", features);
  };
  Target target = target_for(board("half thumb vfp neon vfpv3 vfpv4 idiva idivt"));
  EXPECT_THAT((Strings{target.arch, target.triple, target.glibc, target.distribution, target.cpu_flags.at(1)}),
              ElementsAre("arm", "arm-linux-gnueabihf", "2.36", "bookworm", "-mfpu=neon-vfpv4"));
  EXPECT_EQ(target_for(board("vfp neon vfpv3")).cpu_flags,
            load_target(checkout_path() / "data/targets/armv7.toml").cpu_flags);
  EXPECT_THAT(error_of([&] { file_for(board("vfp vfpv3")); }), HasSubstr("lacks neon"));
  EXPECT_THAT(file_for("arch: aarch64\nbits: 32\n"), HasSubstr("build for armv7"));
}

TEST(Probe, TheCompilerAcceptsEveryCpuOfTheTable) {
  Table arches = Table::load(checkout_path() / "data/device/cpus.toml").table("arch");
  for (const auto& name : arches.keys()) {
    Table arch = arches.table(name);
    for (const auto& cpu : arch.tables("cpu")) {
      Command command{{HostTools::find({}).clang, "--target=" + arch.text("triple"), "-Werror", "-fsyntax-only", "-xc",
                       "/dev/null"}};
      append(command.arguments, expand(cpu.texts("cpu_flags"), {{"lacking", "+nocrypto+nocrc"}}));
      EXPECT_EQ(capture(command).output, "") << cpu.text("name");
    }
  }
}

}  // namespace
}  // namespace crosstorch
