// A machine without clang, QEMU and Debian's keys. They are hidden by mounts in a private namespace.
#include "support/tool.hpp"

namespace crosstorch {
namespace {

constexpr const char* kHide = R"(
    for file in /usr/lib/llvm-*/bin/clang /usr/bin/qemu-aarch64*; do mount --bind /dev/null "$file"; done
    mount -t tmpfs none /usr/share/keyrings
    exec "$@")";

TEST(FetchedTools, ProveAnSdkAndAreUsedOnlyWhereTheMachineLacksItsOwn) {
  Tool tool;
  if (tool.script("unshare --map-root-user --mount true").status != 0) GTEST_SKIP() << "namespaces are not allowed";
  tool.environment["CROSSTORCH_CACHE"] = tool.path("cache");
  auto without_tools = [&](const std::string& words) {
    return tool.script(R"(unshare --map-root-user --mount sh -ec "$1" sh "$0" $2)", {kHide, words});
  };
  const std::string build = "build cortex-a53 --without torch,opencv --with libpng -o sdk";
  EXPECT_THAT(without_tools(build + " --offline").err, HasSubstr("--offline forbids fetching it"));
  ToolResult built = without_tools(build);
  EXPECT_THAT(built.out, HasSubstr("proven: ")) << built.err;
  EXPECT_THAT(built.err, testing::ContainsRegex("lacks a recent clang.* downloading [0-9]+ MB.*lacks QEMU"));

  write_program(tool.path("cache/trees/tools-emulator/usr/bin/qemu-aarch64"), "#!/bin/sh\nexit 77\n");
  write_file(tool.path("main.c"), "int main(void) { return 5; }");
  compile_for_sdk(tool.path("sdk"), tool.path("main.c"), tool.path("main"));
  EXPECT_EQ(without_tools("run --sdk sdk -- main").status, 77);
  EXPECT_EQ(tool({"run", "--sdk", "sdk", "--", "main"}).status, 5);
}

}  // namespace
}  // namespace crosstorch
