// What a user's project does to its flags and to its SDK between two builds.
#include "support/tool.hpp"

namespace crosstorch {
namespace {

constexpr const char* kFlagsProject = R"(cmake_minimum_required(VERSION 3.21)
project(flags C CXX ASM)
include("${CMAKE_CURRENT_SOURCE_DIR}/more.cmake")
try_compile(links "${CMAKE_BINARY_DIR}/try" "${CMAKE_SOURCE_DIR}/main.cpp")
message(STATUS "links ${links}")
add_executable(program main.cpp code.c code.S)
add_library(shared SHARED code.c)
add_library(module MODULE code.c)
)";

class UserFlags : public testing::Test {
 protected:
  UserFlags() {
    std::string check = "#ifndef __ARM_FEATURE_DOTPROD\n#error The flags of the target are lost\n#endif\n";
    write_file(tool.path("project/CMakeLists.txt"), kFlagsProject);
    write_file(tool.path("project/more.cmake"), "");
    write_file(tool.path("project/main.cpp"), check + "#include <cstdio>\nint main() { std::puts(\"ran\"); }\n");
    write_file(tool.path("project/code.c"), check + "int code(void) { return 0; }\n");
    write_file(tool.path("project/code.S"), check);
    write_file(
        tool.path("board.toml"),
        "format = 1\narch = 'aarch64'\ntriple = 'aarch64-linux-gnu'\ndebian_arch = 'arm64'\n"
        "qemu_cpu = 'cortex-a76'\ncpu_flags = ['-mcpu=cortex-a76']\nlink_flags = ['-Wl,--defsym=for_board=1']\n");
  }

  // The SDK's path has a space, and each build folder is configured twice.
  ToolResult build(const std::string& sdk_flags, const Strings& cmake_flags) const {
    Strings arguments = cmake_flags;
    arguments.insert(arguments.begin(), sdk_flags);
    return tool.script(R"(
        "$0" build board.toml --without torch,opencv --no-verify -o 'my sdk' $1 >&2
        shift
        for round in 1 2; do cmake -G Ninja -S project -B build --toolchain "$PWD/my sdk/toolchain.cmake" "$@"; done
        ninja -C build -v
        llvm-nm-19 -j build/program build/lib*.so | grep -c for_board
        'my sdk/bin/crosstorch-run' build/program)",
                       arguments);
  }

  Tool tool;
};

TEST_F(UserFlags, FromTheCommandLineLeaveTheTargetsInPlace) {
  Strings flags = {"-DCMAKE_C_FLAGS=-O2 -Werror", "-DCMAKE_CXX_FLAGS=-O2 -Werror", "-DCMAKE_ASM_FLAGS=-g"};
  for (const char* kind : {"EXE", "SHARED", "MODULE"})
    flags.push_back(fmt::format("-DCMAKE_{}_LINKER_FLAGS=-Wl,-O1", kind));
  ToolResult result = build("", flags);
  EXPECT_THAT(result.out, testing::AllOf(HasSubstr("links TRUE"), testing::EndsWith("\n3\nran\n"))) << result.err;
  EXPECT_THAT(result.out + result.err, Not(HasSubstr("require your cache to be deleted")));
}

TEST_F(UserFlags, ThatTheProjectSetsLeaveThoseOfAStaticSdkInPlace) {
  write_file(
      tool.path("project/more.cmake"),
      "foreach(name C CXX ASM EXE_LINKER SHARED_LINKER MODULE_LINKER)\nset(CMAKE_${name}_FLAGS -g)\nendforeach()\n");
  ToolResult result = build("--static", {});
  EXPECT_THAT(result.out, testing::EndsWith("\n3\nran\n")) << result.err;
  EXPECT_THAT(read_file(tool.path("build/program")), Not(HasSubstr("libstdc++.so")));
}

TEST_F(UserFlags, MayStillNameAnotherCpu) {
  EXPECT_THAT(build("", {"-DCMAKE_CXX_FLAGS=-mcpu=cortex-a53"}).out,
              HasSubstr("error: The flags of the target are lost"));
}

TEST_F(UserFlags, ForAPackagesSourceBuildLeaveTheTargetsInPlace) {
  ToolResult result = tool.script(R"(
      "$0" build board.toml --without torch,opencv --no-verify -o sdk --with zlib --from source \
        -D zlib:CMAKE_C_FLAGS=-O0 -D zlib:CMAKE_SHARED_LINKER_FLAGS=-Wl,-O1 -D zlib:CMAKE_C_FLAGS_RELEASE=-O0 >&2
      llvm-objdump-19 -d sdk/sysroot/usr/lib/*/libz.so | grep -c crc32b)");
  EXPECT_THAT(result.out, testing::MatchesRegex("[1-9][0-9]*\n")) << result.err;
}

using GrownSdk = UserFlags;

TEST_F(GrownSdk, IsSearchedAgainByCmakeAndRecompilesNothing) {
  write_file(tool.path("project/more.cmake"), "find_package(ZLIB)\n");
  ASSERT_EQ(build("--os bookworm", {}).status, 0);
  ToolResult result = tool.script(R"(
      "$0" build board.toml --without torch,opencv --no-verify -o 'my sdk' --os bookworm --with zlib >&2
      ninja -C build)");
  EXPECT_THAT(result.out, testing::AllOf(HasSubstr("Found ZLIB"), HasSubstr("no work to do"))) << result.err;
}

}  // namespace
}  // namespace crosstorch
