// An SDK for Android, made with a stand-in for the NDK and run through a stand-in for adb. No phone takes part.
#include "binary/elf.hpp"
#include "binary/elf_scan.hpp"
#include "os/file_lock.hpp"
#include "os/tree.hpp"
#include "support/tool.hpp"
#include "verify/audit.hpp"

namespace crosstorch {
namespace {

// Made once for each state of its recipe.
fs::path stand_ins() {
  fs::path recipe = checkout_path() / "tests/support/android";
  fs::path folder = shared_work() / ("android-" + content_digest(recipe).substr(0, 8));
  FileLock guard(shared_work() / "android.lock");
  if (fs::exists(folder / "phone/programs")) return folder;
  ToolResult result = Tool().script(R"("$1/make-ndk" "$0" "$2")", {recipe, folder});
  if (result.status != 0) throw failure(result.err);
  return folder;
}

class Android : public testing::Test {
 protected:
  Android() {
    tool.environment["ANDROID_NDK_HOME"] = ndk;
    tool.environment["PATH"] = (ndk.parent_path() / "bin").string() + ":" + tool.environment["PATH"];
  }

  ToolResult build(const Strings& more = {}) const {
    Strings arguments = {"build", "android-arm64", "--without", "torch,opencv", "--with", "libpng", "-o", sdk};
    append(arguments, more);
    return tool(arguments);
  }

  Tool tool;
  fs::path ndk = stand_ins() / "ndk";
  fs::path sdk = tool.path("my sdk");
  fs::path libdir = sdk / "sysroot/usr/lib/aarch64-linux-android";
};

TEST_F(Android, IsLinkedUntilAPhoneRunsTheSelfTestAndAProgram) {
  ToolResult built = build();
  ASSERT_THAT(built.out, HasSubstr("linked: ")) << built.err;
  ToolResult result = tool.script(R"(
      "$0" verify "$1" --on adb:stand-in
      cmake -G Ninja -S "$2/tests/sdk/picture" -B build --toolchain "$1/toolchain.cmake" >&2
      cmake --build build >&2
      "$0" run --sdk "$1" --on adb -- build/picture 'two words' '$HOME')",
                                  {sdk, checkout_path()});
  EXPECT_EQ(result.status, 2) << result.err;
  EXPECT_THAT(result.out,
              testing::AllOf(HasSubstr("pass libpng.decode"), testing::EndsWith("1.6.48|two words|$HOME\n")));

  Strings run = {"run", "--sdk", sdk, "--on", "adb:other", "--", "build/picture"};
  EXPECT_THAT(tool(run).err, HasSubstr("cannot reach adb:other: adb: device 'other' not found"));
  run[4] = "adb";
  tool.environment["PHONE_PAGE"] = "65536";
  EXPECT_THAT(tool(run).err, HasSubstr("not load on a kernel with 64 KB pages"));
  tool.environment["PHONE_API"] = "26";
  EXPECT_THAT(tool(run).err, HasSubstr("build with --api 26"));
  EXPECT_THAT(tool({"verify", small_sdk(), "--on", "adb"}).err, HasSubstr("adb is android, and cortex-a53 is linux"));
}

TEST_F(Android, QemuRunsTheSelfTestAndAProgramOnASystemRoot) {
  ASSERT_EQ(build({"--no-verify"}).status, 0);
  copy_tree(ndk.parent_path() / "phone/system", tool.path("my image/system"));
  // The stand-in's loader is glibc's, which does not look in /system/lib64.
  make_link(tool.path("my image/lib"), "system/lib64");
  std::string before = content_digest(tool.path("my image"));
  ToolResult result = tool.script(R"(
      "$0" verify "$1" --on 'qemu:my image'
      cmake -G Ninja -S "$2/tests/sdk/picture" -B build --toolchain "$1/toolchain.cmake" >&2
      cmake --build build >&2
      "$0" run --sdk "$1" --on 'qemu:my image' -- build/picture 'two words' '$HOME')",
                                  {sdk, checkout_path()});
  EXPECT_EQ(result.status, 2) << result.err;
  EXPECT_THAT(result.out, testing::AllOf(HasSubstr("pass libpng.decode"), HasSubstr("cortex-a53 (QEMU) with a system"),
                                         testing::EndsWith("1.6.48|two words|$HOME\n")));
  EXPECT_EQ(content_digest(tool.path("my image")), before);

  EXPECT_THAT(tool({"verify", sdk, "--on", "qemu:my image/system"}).err, HasSubstr("has no system/bin/linker64"));
  write_file(tool.path("other/system/bin/linker64"), read_file("/bin/true"));
  EXPECT_THAT(tool({"verify", sdk, "--on", "qemu:other"}).err, HasSubstr("is not a loader for aarch64"));
  EXPECT_THAT(tool({"verify", small_sdk(), "--on", "qemu:my image"}).err, HasSubstr("does not take a system root"));
}

TEST_F(Android, ABundleIsStrippedAndItsProgramStillRuns) {
  ASSERT_EQ(build({"--no-verify"}).status, 0);
  ToolResult result = tool.script(R"(
      cmake -G Ninja -S "$2/tests/sdk/picture" -B build --toolchain "$1/toolchain.cmake" >&2
      cmake --build build >&2
      "$0" bundle --sdk "$1" -o ship build/picture >&2
      "$0" run --sdk "$1" --on adb -- ship/picture.bin)",
                                  {sdk, checkout_path()});
  ASSERT_THAT(result.out, HasSubstr("1.6.48")) << result.err;
  for (const fs::path file : {"picture.bin", "lib/libpng16.so"}) {
    EXPECT_FALSE(has_debug_data(tool.path("ship") / file)) << file;
    EXPECT_TRUE(has_debug_data(tool.path("ship.debug") / (file.filename().string() + ".debug"))) << file;
  }
}

TEST_F(Android, AProbedPhoneIsATarget) {
  write_file(tool.path("phone.toml"), tool({"probe", "adb"}).out);
  EXPECT_THAT(tool({"build", "phone.toml", "--dry-run"}).out, HasSubstr("phone: runs on Android with API level 28"));
}

TEST_F(Android, GradlesOwnToolchainFindsThePackagesAndTheirLibrariesAreStripped) {
  ASSERT_EQ(build({"--profile", "relwithdebinfo"}).status, 0);
  EXPECT_THAT(list_folder(sdk / "jniLibs/arm64-v8a"), ElementsAre("libc++_shared.so", "libpng16.so", "libz.so"));
  EXPECT_THAT(read_file(sdk / "jniLibs/arm64-v8a/libpng16.so"), Not(HasSubstr(".debug_info")));
  EXPECT_THAT(read_file(libdir / ".debug/libpng16.so.debug"), HasSubstr(".debug_info"));
  auto configure = [&](const std::string& runtime) {
    return tool.script(R"(
        llvm=$(echo "$ANDROID_NDK_HOME"/toolchains/llvm/prebuilt/*)
        cmake -G Ninja -S "$2/tests/sdk/picture" -B "$3" -DCMAKE_SYSTEM_NAME=Android -DCMAKE_SYSTEM_VERSION=1 \
          -DCMAKE_CXX_COMPILER="$llvm/bin/clang++" -DCMAKE_CXX_COMPILER_TARGET=aarch64-none-linux-android28 \
          -DANDROID_ABI=arm64-v8a -DANDROID_STL="$3" -DCMAKE_PROJECT_INCLUDE="$1/gradle.cmake"
        cmake --build "$3")",
                       {sdk, checkout_path(), runtime});
  };
  ToolResult result = configure("c++_shared");
  ASSERT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(read_elf(tool.path("c++_shared/picture")).value_or(ElfFile{}).needed,
              testing::IsSupersetOf({"libpng16.so", "libc++_shared.so"}));
  EXPECT_THAT(configure("c++_static").err, HasSubstr("share one C++ runtime"));
}

TEST_F(Android, TheAuditRejectsSmallPagesASecondRuntimeAndAVersionedName) {
  ASSERT_EQ(build({"--no-verify"}).status, 0);
  write_file(tool.path("code.cpp"), "void fail() { throw 1; }\n");
  ToolResult linked = tool.script(R"(
      link=("$1/bin/crosstorch-c++" -shared -fPIC code.cpp)
      "${link[@]}" -Wl,-z,max-page-size=4096 -o "$2/libsmall.so"
      "${link[@]}" -static-libstdc++ -o "$2/libapart.so"
      "${link[@]}" -Wl,-soname,libcounted.so.1 -o "$2/libcounted.so.1")",
                                  {sdk, libdir});
  ASSERT_EQ(linked.status, 0) << linked.err;
  ToolResult result = tool({"verify", sdk});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("libsmall.so is aligned for 4 KB pages, not 16 KB"));
  EXPECT_THAT(result.out, HasSubstr("libapart.so has a C++ runtime other than libc++_shared.so"));
  EXPECT_THAT(result.out, HasSubstr("libcounted.so.1 is called libcounted.so.1"));
  EXPECT_THAT(result.out, HasSubstr("failed: 3 of"));
}

TEST_F(Android, AnNdkThatWillNotDoIsRefusedBeforeAnyWork) {
  EXPECT_THAT(build({"--api", "23"}).err, testing::AllOf(HasSubstr("has no API level 23"), HasSubstr("one of 28")));
  EXPECT_THAT(build({"--ndk", "."}).err, HasSubstr("is not an NDK"));
  write_file(tool.path("old/source.properties"), "Pkg.Desc = Android NDK\r\nPkg.Revision = 26.3.11579264\r\n");
  EXPECT_THAT(build({"--ndk", "old"}).err,
              HasSubstr("is 26.3.11579264, whose C++ runtime does not load with 16 KB pages"));
  tool.environment.erase("ANDROID_NDK_HOME");
  EXPECT_THAT(build().err, HasSubstr("pass --ndk DIR or set ANDROID_NDK_HOME"));
  EXPECT_FALSE(present(sdk));
}

TEST_F(Android, AUsersFolderOfANameThatItNeedsIsLeftAlone) {
  copy_tree(small_sdk(), sdk);
  write_file(sdk / "jniLibs/mine", "mine");
  EXPECT_THAT(build({"--no-verify"}).err, HasSubstr("jniLibs is your own"));
  EXPECT_EQ(read_file(sdk / "jniLibs/mine"), "mine");
}

}  // namespace
}  // namespace crosstorch
