// The SDK of a current torch, which is the CPU part of a CUDA wheel.
#include "os/tree.hpp"
#include "spec/manifest.hpp"
#include "support/tool.hpp"

namespace crosstorch {
namespace {

TEST(Current, IsProvenAndHasNoneOfNvidiasLibraries) {
  Manifest manifest = load_manifest(current_sdk());
  EXPECT_THAT((Strings{manifest.proof.status, manifest.distribution, manifest.glibc}),
              ElementsAre(kProven, "bookworm", "2.36"));
  EXPECT_THAT(glob_tree(current_sdk() / "sysroot/usr/lib", {"**/libcuda*", "**/libcupti*", "**/libnv*", "**/*_cuda*"}),
              IsEmpty());
  EXPECT_TRUE(fs::exists(current_sdk() / "sysroot/usr/include/sleef.h"));
}

TEST(Current, HasTheSystemsOpenMpRuntimeAndNotTheWheelsOlderOne) {
  EXPECT_THAT(read_file(current_sdk() / "licenses/files.tsv"), HasSubstr("/libgomp.so.1\tlibgomp1\n"));
  EXPECT_TRUE(fs::is_symlink(current_sdk() / "sysroot/usr/lib/aarch64-linux-gnu/libgomp.so.1"));
}

TEST(Current, PassesTheTestsOfTheMotionExampleOnTheEmulator) {
  ToolResult result = Tool().script(R"(
    cmake -G Ninja -S "$2/examples/motion" -B build --toolchain "$1/toolchain.cmake"
    ninja -C build
    ctest --test-dir build --output-on-failure)",
                                    {current_sdk(), checkout_path()});
  EXPECT_THAT(result.out, HasSubstr("100% tests passed, 0 tests failed out of 2")) << result.err;
}

}  // namespace
}  // namespace crosstorch
