// A stand-in for a CUDA toolkit: real libraries and a real header, around an nvcc that only answers questions.
#include "os/tree.hpp"
#include "support/tool.hpp"

namespace crosstorch {
namespace {

class StandInToolkit : public testing::Test {
 protected:
  StandInToolkit() {
    write_program(tool.path("my cuda/bin/nvcc"), "#!/bin/sh\necho 'release 12.8, V12.8.93'\necho compute_87\n");
    write_file(target / "include/npp.h", "");
    write_file(target / "include/crt/host_config.h", "");
    library(target / "lib", "libcudart.so");
    library(target / "lib", "libnppc.so");
    tool.environment["CUDA_HOME"] = tool.path("my cuda");
  }

  void library(const fs::path& folder, const std::string& name) const {
    write_file(tool.path("empty.cpp"), "");
    fs::create_directories(folder);
    compile_for_sdk(small_sdk(), tool.path("empty.cpp"), folder / (name + ".12.3.4"),
                    {"-shared", "-Wl,-soname," + name + ".12"});
    make_link(folder / (name + ".12"), name + ".12.3.4");
    make_link(folder / name, name + ".12");
  }

  ToolResult build(const std::string& package, const std::string& device = "cortex-a53") const {
    return tool({"build", device, "--without=torch,opencv", "--with=" + package, "--no-verify", "-o", "sdk"});
  }

  Strings taken(const std::string& glob) const { return glob_tree(tool.path("sdk/sysroot/usr"), {glob}); }

  Tool tool;
  fs::path target = tool.path("my cuda/targets/sbsa-linux");
};

TEST_F(StandInToolkit, GivesEachLibraryOnceAndIsLeftAsItWas) {
  std::string before = stat_digest(tool.path("my cuda"));
  ToolResult result = build("npp");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(taken("**npp*"),
              ElementsAre("include/npp.h", "lib/aarch64-linux-gnu/libnppc.so", "lib/aarch64-linux-gnu/libnppc.so.12"));
  EXPECT_THAT(taken("**cudart*"), IsEmpty());
  EXPECT_THAT(read_file(tool.path("sdk/licenses/npp/NOTICE")), HasSubstr("12.8.93"));
  EXPECT_EQ(stat_digest(tool.path("my cuda")), before);
}

TEST_F(StandInToolkit, CudnnIsMissedUntilItIsAddedAtTheTop) {
  EXPECT_THAT(build("cudnn").err, HasSubstr("lacks cudnn.h"));
  write_file(tool.path("my cuda/include/cudnn.h"), "");
  library(tool.path("my cuda/lib"), "libcudnn.so");
  ASSERT_EQ(build("cudnn").status, 0);
  EXPECT_EQ(taken("**cudnn*").size(), 3);
}

TEST_F(StandInToolkit, IsRefusedForAnotherCpuOrIfItRefusesTheCompiler) {
  EXPECT_THAT(build("npp", "x86-64").err, HasSubstr("libcudart.so for x86_64"));
  write_file(
      target / "include/crt/host_config.h",
      "#if __clang_major__ >= 9\n#error -- unsupported clang! It is too new . The nvcc flag overrides.\n#endif\n");
  ToolResult result = build("npp");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr(": unsupported clang! It is too new\n"));
}

TEST_F(StandInToolkit, IsNotLookedAtUnlessItIsNeeded) {
  tool.environment["CUDA_HOME"] = "/nowhere";
  EXPECT_THAT(build("npp").err, HasSubstr("CUDA_HOME names /nowhere, which has no bin/nvcc"));
  EXPECT_EQ(tool({"build", "x86-64", "--from=source", "--dry-run"}).status, 0);
}

}  // namespace
}  // namespace crosstorch
