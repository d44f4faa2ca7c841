// A copy of a board's root as the base of an SDK.
#include "os/tree.hpp"
#include "spec/manifest.hpp"
#include "support/tool.hpp"

namespace crosstorch {
namespace {

constexpr const char* kBoardLibdir = "usr/lib/aarch64-linux-gnu";

// As on Debian 11: the libraries are in /lib, and the links to them are absolute.
void make_board(const fs::path& board) {
  fs::path libdir = board / kBoardLibdir;
  fs::path old_libdir = "/lib/aarch64-linux-gnu";
  fs::path sysroot = small_sdk() / "sysroot";
  copy_tree(sysroot / "usr", board / "usr");
  for (const auto& path : glob_tree(board, {"usr/**/libz.*", "usr/**/libpng*", "usr/include/z*.h"}))
    fs::remove(board / path);
  for (const auto& name : list_folder(sysroot / kBoardLibdir)) {
    if (!fs::canonical(sysroot / kBoardLibdir / name).native().ends_with("-2.31.so")) continue;
    if (fs::is_symlink(libdir / name) && name.ends_with(".so")) {
      make_link(libdir / name, old_libdir / fs::read_symlink(libdir / name));
    } else {
      move_entry(libdir / name, board / old_libdir.relative_path() / name);
    }
  }
  fs::remove(board / "usr/lib/ld-linux-aarch64.so.1");
  make_link(board / "lib/ld-linux-aarch64.so.1", old_libdir / "ld-2.31.so");
}

TEST(DeviceSysroot, ServesAsTheBaseAndIsLeftUnchanged) {
  Tool tool;
  make_board(tool.path("my board"));
  std::string before = stat_digest(tool.path("my board"));
  ToolResult result = tool({"build", "a53", "-o", "sdk", "--sysroot", "my board", "--from", "source", "--without",
                            "torch,opencv", "--with", "zlib"});
  ASSERT_EQ(result.status, 0) << result.out << result.err;
  Manifest manifest = load_manifest(tool.path("sdk"));
  EXPECT_THAT((Strings{manifest.base, manifest.glibc, manifest.proof.status}), ElementsAre("sysroot", "2.31", kProven));
  EXPECT_EQ(fs::read_symlink(tool.path("sdk/sysroot") / kBoardLibdir / "libm.so"), "libm-2.31.so");
  EXPECT_EQ(stat_digest(tool.path("my board")), before);

  EXPECT_THAT(tool({"build", "a53", "--sysroot", "my board", "--from", "debian"}).err,
              HasSubstr("the board's root has 2.31"));
  EXPECT_THAT(tool({"build", "riscv64", "--sysroot", "my board"}).err, HasSubstr("has no glibc for riscv64"));
}

}  // namespace
}  // namespace crosstorch
