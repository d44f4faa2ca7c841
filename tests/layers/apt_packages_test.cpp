// --apt, on the toy mirror and on Debian's real packages.
#include "os/tree.hpp"
#include "spec/manifest.hpp"
#include "support/toy.hpp"
#include "verify/audit.hpp"

namespace crosstorch {
namespace {

using AptPackages = Toy;

TEST_F(AptPackages, ComeWithTheirDependenciesAreLockedAndRebuildNothing) {
  write_file(tool.path("packages/toy-extra-dev/usr/lib/cmake/extra/extra-config.cmake"),
             "set(extra_FILES \"/usr/lib/a;/usr/lib/b\" /usr/include \"${prefix}/usr/c\")\n");
  shell("mkdir -p packages/toy-extra-dev/usr/bin; ln -s nowhere packages/toy-extra-dev/usr/bin/dangling");
  add_package("toy-extra-dev", "1", {}, "toy-unused");
  publish();
  write_file(tool.path("crosstorch.toml"), "");
  ASSERT_TRUE(builds());
  ToolResult result = build({"--apt", "toy-extra-dev"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("[1/1] unpacking apt"));
  fs::path root = tool.path("sdk/sysroot");
  EXPECT_TRUE(fs::exists(root / "usr/lib/aarch64-linux-gnu/libtoy-unused.so"));
  EXPECT_FALSE(present(root / "usr/bin/dangling"));
  EXPECT_EQ(read_file(root / "usr/lib/cmake/extra/extra-config.cmake"),
            "set(extra_FILES \"${CMAKE_SYSROOT}/usr/lib/a;${CMAKE_SYSROOT}/usr/lib/b\" ${CMAKE_SYSROOT}/usr/include "
            "\"${prefix}/usr/c\")\n");
  EXPECT_THAT(load_manifest(tool.path("sdk")).apt, ElementsAre("toy-extra-dev"));
  EXPECT_TRUE(fs::exists(tool.path("sdk/licenses/toy-extra-dev/copyright")));
  EXPECT_THAT(read_file(tool.path("crosstorch.lock")), HasSubstr("pool/toy-extra-dev_1.deb"));
  EXPECT_THAT(build({"--apt", "toy-used", "--locked"}).err, HasSubstr("does not pin toy/arm64/apt"));
}

TEST_F(AptPackages, AnUnknownNameIsRefusedAlsoByADryRun) {
  for (const char* flag : {"--dry-run", "--json"}) {
    ToolResult result = build({"--apt", "toy-unusde", flag});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("did you mean 'toy-unused'?"));
  }
  EXPECT_THAT(build({"--apt=-oDebug"}).err, HasSubstr("is not the name of a package"));
}

TEST_F(AptPackages, ComeFromTheFurtherRepositoriesOfASystem) {
  shell("mv mirror/pool mirror/main-pool; cp -r mirror/dists main-dists");
  add_package("toy-vendor", "1", {});
  publish();
  shell("cd mirror; mkdir vendor; mv pool dists vendor/; mv main-pool pool; mv ../main-dists dists");
  write_file(
      tool.path("data/distributions/vendor.toml"),
      fmt::format(
          "format = 1\nsummary = 'A vendor'\nbase = 'debian-11'\nown_base = true\nglibc = '2.31'\nglibcxx = '3.4.28'\n"
          "[[source]]\nurls = '{}/vendor'\nsuite = 'toy'\nkeyring = '../bases/toy.gpg'\n",
          url));
  ASSERT_TRUE(builds({"--os", "vendor", "--apt", "toy-vendor"}));
  EXPECT_TRUE(fs::exists(tool.path("sdk/sysroot/usr/lib/aarch64-linux-gnu/libtoy-vendor.so")));
}

TEST_F(AptPackages, ThatConflictAreNamedEvenIfOnlyTheirDependenciesDo) {
  add_package("toy-left", "1", {}, "toy-base\nConflicts: toy-right");
  add_package("toy-right", "1", {});
  add_package("toy-left-dev", "1", {}, "toy-left");
  add_package("toy-right-dev", "1", {}, "toy-right");
  publish();
  ToolResult result = build({"--apt", "toy-left-dev,toy-unused,toy-right-dev"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("the packages toy-left-dev and toy-right-dev of --apt conflict"));
}

TEST_F(AptPackages, MayNameTheFolderInWhichDebianBuiltThemButNoFolderOfThisMachine) {
  constexpr const char* kDebians = "if(EXISTS \"/build/extra-JSsY4M/debian/tmp/usr/lib/cmake\")\nendif()\n";
  write_file(tool.path("packages/toy-extra-dev/usr/lib/cmake/extra-config.cmake"), kDebians);
  add_package("toy-extra-dev", "1", {});
  publish();
  ASSERT_TRUE(builds({"--apt", "toy-extra-dev"}));
  auto findings = [&](const Strings& build_paths) {
    Manifest manifest = load_manifest(tool.path("sdk"));
    return audit(tool.path("sdk"), manifest, build_paths, DataFolders::standard(), HostTools::find(manifest.target))
        .back()
        .detail;
  };
  EXPECT_EQ(findings({}), "");
  EXPECT_THAT(findings({"/build/extra-JSsY4M"}), HasSubstr("extra-config.cmake names /build/extra-JSsY4M"));
  write_file(tool.path("sdk/sysroot/usr/lib/cmake/other-config.cmake"), kDebians);
  EXPECT_THAT(findings({}), HasSubstr("other-config.cmake names /build/extra-JSsY4M"));
}

TEST_F(AptPackages, ReplaceARecipesVendoredFilesAndKeepTheTimesOfAllOthers) {
  for (const char* path : {"toy-gadget/usr/include/vendored/a.h", "toy-gadget/usr/include/vendored/b.h",
                           "toy-gadget/usr/include/edited.h", "toy-extra-dev/usr/include/vendored/a.h"})
    write_file(tool.path("packages") / path, path);
  add_package("toy-gadget", "1", {"toy-used"}, "toy-used");
  add_package("toy-extra-dev", "1", {});
  publish();
  append_file(tool.path("data/recipes/gadget/recipe.toml"), "vendored = ['usr/include/vendored/**']\n");
  ASSERT_TRUE(builds());
  shell("tr a-z A-Z <packages/toy-gadget/usr/include/edited.h >sdk/sysroot/usr/include/edited.h");
  shell("find sdk -type f -exec touch -d 2001-01-01 {} +");
  EXPECT_THAT(build({"--apt", "toy-extra-dev"}).err, HasSubstr("both --apt and gadget have usr/include/vendored/a.h"));
  EXPECT_THAT(list_folder(tool.path("sdk/sysroot/usr/include/vendored")), ElementsAre("a.h"));
  EXPECT_THAT(read_file(tool.path("sdk/licenses/files.tsv")), HasSubstr("vendored/a.h\ttoy-extra-dev\n"));
  EXPECT_EQ(tool.script("cd sdk; find sysroot toolchain.cmake bin -type f -newermt 2002-01-01 | sort").out,
            "sysroot/usr/include/edited.h\nsysroot/usr/include/vendored/a.h\n"
            "sysroot/usr/lib/aarch64-linux-gnu/libtoy-extra-dev.so.1\n");
}

// flatc stands for any generator that a CMake file names, such as Qt's moc.
TEST(RealAptPackages, AreFoundByCmakeAndPkgConfigAndBundled) {
  Tool tool;
  ToolResult result = tool.script(R"(
    "$0" build pi4 --os bookworm --without torch,opencv --apt libsqlite3-dev,libyaml-cpp-dev,libcurl4-openssl-dev,flatbuffers-compiler-dev,libflatbuffers-dev -o sdk --no-verify >&2
    cmake -G Ninja -S "$1" -B build --toolchain "$PWD/sdk/toolchain.cmake" >&2
    ninja -C build >&2
    "$0" bundle --sdk sdk -o ship build/libraries >&2
    mkdir empty
    qemu-aarch64 -L empty ship/libraries)",
                                  {checkout_path() / "tests/layers/apt-consumer"});
  EXPECT_EQ(result.out, "sqlite 3 yaml 7 curl 7 schema 1\n") << result.err;
}

}  // namespace
}  // namespace crosstorch
