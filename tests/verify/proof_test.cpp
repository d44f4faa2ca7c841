// The proof can fail: each test breaks a copy of a real, proven SDK in one way.
#include <nlohmann/json.hpp>

#include "os/machine.hpp"
#include "os/tree.hpp"
#include "spec/manifest.hpp"
#include "support/tool.hpp"

namespace crosstorch {
namespace {

class Broken : public testing::Test {
 protected:
  explicit Broken(const fs::path& original = small_sdk()) { copy_tree(original, sdk); }

  void build_library(const std::string& name, const std::string& code, Strings flags = {}) const {
    write_file(tool.path("library.c"), code);
    fs::remove(libdir / name);
    append(flags, {"-shared", "-fPIC"});
    compile_for_sdk(sdk, tool.path("library.c"), libdir / name, flags);
  }

  void expect_failure(const std::string& line) const {
    ToolResult result = tool({"verify", sdk});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.out, HasSubstr(line));
    EXPECT_EQ(load_manifest(sdk).proof.status, "failed");
  }

  Tool tool;
  fs::path sdk = tool.path("sdk");
  fs::path libdir = sdk / "sysroot/usr/lib/aarch64-linux-gnu";
};

TEST_F(Broken, NotAtAllIsProvenFromAnOddPathWithAnEmptyCache) {
  fs::rename(sdk, tool.path("l'été (2) & co"));
  tool.environment["CROSSTORCH_CACHE"] = tool.path("empty cache");
  ToolResult result = tool({"verify", "l'été (2) & co"});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("pass libpng."));
  EXPECT_THAT(result.out, HasSubstr("checks passed on an emulated cortex-a53"));
}

TEST_F(Broken, NotByAPathThatCmakeCannotUse) {
  fs::rename(sdk, tool.path("a;b"));
  ToolResult result = tool({"verify", "a;b"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("has the character ';'"));
  EXPECT_EQ(load_manifest(tool.path("a;b")).proof.status, kProven);
}

TEST_F(Broken, ByAMissingLibrary) {
  for (const auto& name : glob_tree(libdir, {"libz.so*"})) fs::remove(libdir / name);
  expect_failure("needs libz.so.1, which is missing");
}

TEST_F(Broken, ByALibraryOfADriverUnlessItIsDeclared) {
  build_library("libdriver.so", "int f(void) { return 0; }");
  build_library("libuser.so", "int f(void); int g(void) { return f(); }", {"-ldriver"});
  fs::remove(libdir / "libdriver.so");
  expect_failure("needs libdriver.so, which is missing");
  Manifest manifest = load_manifest(sdk);
  manifest.from_device = {"libdriver.so"};
  write_file(sdk / "sdk.json", format_manifest(manifest));
  EXPECT_EQ(tool({"verify", sdk}).status, 0);
}

TEST_F(Broken, ByAnX86Library) {
  build_library("libpc.so", "int pc(void) { return 0; }", {"--target=x86_64-linux-gnu", "-nostdlib"});
  expect_failure("FAIL audit.architecture: usr/lib/aarch64-linux-gnu/libpc.so is for x86_64, not aarch64");
}

TEST_F(Broken, ByATruncatedLibrary) {
  fs::resize_file(libdir / "libz.so.1", 5000);
  expect_failure("is damaged or truncated");
}

TEST_F(Broken, ByASymbolVersionThatNoLibraryDefines) {
  write_file(tool.path("versions"), "NEW_2 { global: f; };");
  build_library("libnew.so", "int f(void) { return 0; }", {"-Wl,--version-script=" + tool.path("versions").string()});
  build_library("libuser.so", "int f(void); int g(void) { return f(); }", {"-lnew"});
  build_library("libnew.so", "int f(void) { return 0; }");
  expect_failure("libuser.so needs NEW_2, which libnew.so does not define");
}

TEST_F(Broken, ByLinks) {
  make_link(libdir / "libout.so", "/usr/lib");
  make_link(libdir / "libgone.so", "libgone.so.1");
  expect_failure("libout.so leads outside, to /usr/lib");
  expect_failure("libgone.so leads to libgone.so.1, which is missing");
}

TEST_F(Broken, ByPathsOfTheBuildMachine) {
  write_file(libdir / "pkgconfig/leak.pc", "Libs: -L/home/builder/lib\n");
  build_library("libleak.so", "int f(void) { return 0; }", {"-Wl,-rpath,/opt/build/lib"});
  expect_failure("leak.pc names /home/builder/lib");
  expect_failure("libleak.so has the run path /opt/build/lib");
}

TEST_F(Broken, ByFilesThatNeitherTheAuditNorTheSelfTestUses) {
  fs::remove(sdk / "sysroot/usr/include/fnmatch.h");
  append_file(sdk / "meson.ini", "\n");
  write_file(sdk / "sdk.json", replace_all(read_file(sdk / "sdk.json"), "\"2.31\"", "\"2.32\""));
  expect_failure(
      "FAIL audit.files: sdk.json was edited\n    meson.ini is changed\n    sysroot/usr/include/fnmatch.h is missing");
  EXPECT_TRUE(load_manifest(sdk).is_edited);
}

TEST_F(Broken, ByAHangUntilTheTimeLimitAndTheJsonHasBothTheResultAndTheError) {
  build_library("libhang.so", "int pause(void); __attribute__((constructor)) void f(void) { for (;;) pause(); }");
  ASSERT_TRUE(capture({{"patchelf", "--add-needed", "libhang.so", fs::canonical(libdir / "libz.so.1")}}).ok());
  ToolResult result = tool({"verify", sdk, "--timeout", "1", "--json"});
  EXPECT_EQ(result.status, 1);
  auto json = nlohmann::json::parse(result.out);
  EXPECT_EQ(json.at("status"), "failed");
  EXPECT_EQ(json.at("checks").back().at("name"), "selftest.timeout");
  EXPECT_THAT(json.at("error").at("help").get<std::string>(), HasSubstr("--timeout"));
}

TEST_F(Broken, ByAMissingHeader) {
  fs::remove(sdk / "sysroot/usr/include/zconf.h");
  expect_failure("FAIL selftest.build");
}

TEST_F(Broken, ByAnArmv81Instruction) {
  // zlib now loads this library, whose constructor runs an atomic add of ARMv8.1 after a wrong test of the CPU.
  build_library("libatomics.so", R"(#include <sys/auxv.h>
      int n;
      void add(void) { __atomic_fetch_add(&n, 1, 0); }
      __attribute__((constructor)) void f(void) { if (getauxval(AT_HWCAP) != 0) add(); })",
                {"-march=armv8.1-a"});
  ASSERT_TRUE(capture({{"patchelf", "--add-needed", "libatomics.so", fs::canonical(libdir / "libz.so.1")}}).ok());
  expect_failure("Illegal instruction");
}

// AVX stands in for a GPU: the emulated Nehalem has none, and this machine does.
TEST(NotRun, IsNeverPassedAndGetsASecondChanceOnTheRealMachine) {
  if (!has(host_cpu_features(), "avx")) GTEST_SKIP() << "this machine has no AVX";
  Tool tool;
  copy_tree(checkout_path() / "data/recipes/zlib", tool.path("data/recipes/zlib"));
  write_file(tool.path("data/recipes/zlib/selftest/CMakeLists.txt"), "selftest_sources(devices devices.cpp)\n");
  write_file(tool.path("data/recipes/zlib/selftest/devices.cpp"), R"(#include "check.hpp"
    selftest::Check kNever("zlib.never", [] { throw selftest::NotRun("no such device"); });
    selftest::Check kReal("zlib.real", [] { if (!__builtin_cpu_supports("avx")) throw selftest::NotRun("no AVX"); });)");
  tool.environment["CROSSTORCH_DATA"] = tool.path("data");
  ToolResult result = tool({"build", "x86-64", "-o", "sdk", "--without", "torch,opencv", "--with", "zlib"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("not run zlib.never: no such device\nproven: "));
  EXPECT_THAT(result.out, HasSubstr("Nehalem (QEMU), and 1 did not run"));
  auto checks = load_manifest(tool.path("sdk")).proof.checks;
  EXPECT_EQ(std::ranges::find(checks, "zlib.never", &CheckRecord::name)->result, kNotRun);
  EXPECT_EQ(std::ranges::find(checks, "zlib.real", &CheckRecord::name)->detail, "on this machine's real x86_64 CPU");
}

TEST(DeclaredLimit, IsNotShownAsTheCauseOfAnotherFailure) {
  Tool tool;
  copy_tree(checkout_path() / "data/recipes/zlib", tool.path("data/recipes/zlib"));
  append_file(tool.path("data/recipes/zlib/debian.toml"),
              "[[limit]]\ncheck = 'zlib.known'\nwhy = 'It has no LAPACK'\navoid = 'use another'\n");
  write_file(tool.path("data/recipes/zlib/selftest/CMakeLists.txt"), "selftest_sources(two two.cpp)\n");
  write_file(tool.path("data/recipes/zlib/selftest/two.cpp"), R"(#include "check.hpp"
    selftest::Check kKnown("zlib.known", [] { selftest::expect(false, "requires compiling PyTorch with LAPACK"); });
    selftest::Check kNew("zlib.new", [] { selftest::expect(false, "the sum is wrong"); });)");
  tool.environment["CROSSTORCH_DATA"] = tool.path("data");
  ToolResult result = tool({"build", "a53", "-o", "sdk", "--without", "torch,opencv", "--with", "zlib"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("> FAIL zlib.new: the sum is wrong"));
  EXPECT_THAT(result.err, Not(HasSubstr("lapack-not-built")));
}

class BrokenTorch : public Broken {
 protected:
  BrokenTorch() : Broken(prebuilt_sdk()) {}
};

// The backward pass of a product multiplies by a transpose. This BLAS gets just that wrong, by one percent.
TEST_F(BrokenTorch, ByAWrongGradient) {
  fs::copy_file(libdir / "libopenblas.so.0", libdir / "libright.so");
  ASSERT_TRUE(capture({{"patchelf", "--set-soname", "libright.so", libdir / "libright.so"}}).ok());
  build_library("libopenblas.so.0", read_file(checkout_path() / "tests/verify/wrong_blas.c"), {"-lright"});
  expect_failure("against finite differences");
  auto checks = load_manifest(sdk).proof.checks;
  auto result_of = [&](const std::string& name) { return std::ranges::find(checks, name, &CheckRecord::name)->result; };
  EXPECT_EQ(result_of("torch.gradients"), "failed");
  EXPECT_EQ(result_of("torch.fft"), "passed");
  EXPECT_EQ(result_of("torch.qnnpack"), "declared");
}

}  // namespace
}  // namespace crosstorch
