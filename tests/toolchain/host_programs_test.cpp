// The choice of clang and CMake, among scripts that answer --version as those programs do.
#include "toolchain/host_programs.hpp"

#include "os/tree.hpp"
#include "support/tool.hpp"

namespace crosstorch {
namespace {

class HostPrograms : public testing::Test {
 protected:
  fs::path install(const std::string& path, const std::string& answer) const {
    write_program(tool.path(path), fmt::format("#!/bin/sh\necho '{}'\n", answer));
    return tool.path(path);
  }

  Tool tool;
  Strings folders = {tool.path("system"), tool.path("own"), tool.path("absent")};
};

TEST_F(HostPrograms, TheUsualClangWinsAndOtherwiseTheNewestThatIsNewEnough) {
  auto chosen = [&] { return choose_clang(folders, {.usual_clang = "19", .oldest_clang = "15"}); };
  install("system/clang++", "Debian clang version 14.0.6");
  install("system/clang++-40", "not a compiler");
  EXPECT_EQ(chosen(), "");
  fs::path numbered = install("system/clang++-23", "Ubuntu clang version 23.1.0 (1)");
  make_link(tool.path("system/clang++"), "clang++-23");
  EXPECT_EQ(chosen(), numbered);
  fs::path plain = install("own/clang++", "clang version 24.0.0git");
  EXPECT_EQ(chosen(), plain);
  fs::path usual = install("own/clang++-19", "clang version 19.1.7");
  EXPECT_EQ(chosen(), usual);
}

TEST_F(HostPrograms, TheSystemsCmakeWinsIfItIsRecentAndInTheRange) {
  fs::path older = install("system/cmake", "cmake version 3.25.1");
  EXPECT_EQ(choose_cmake(folders, ""), older);
  EXPECT_EQ(choose_cmake(folders, ">=3.27"), "");
  fs::path newer = install("own/cmake", "cmake version 4.1.2");
  EXPECT_EQ(choose_cmake(folders, ""), older);
  EXPECT_EQ(choose_cmake(folders, ">=3.27"), newer);
  install("system/cmake", "cmake version 3.22.1");
  EXPECT_EQ(choose_cmake(folders, ""), newer);
  EXPECT_EQ(choose_cmake(folders, "<4"), older);
}

TEST_F(HostPrograms, ABuildNamesTheCmakeThatItNeedsAndTakesItFromPath) {
  copy_tree(checkout_path() / "data/recipes/zlib", tool.path("data/recipes/zlib"));
  append_file(tool.path("data/recipes/zlib/source.toml"), "\n[[when]]\ncmake = '>=99'\n");
  tool.environment["CROSSTORCH_DATA"] = tool.path("data");
  Strings plan = {"build", "a53", "--from=source", "--without=torch,opencv", "--with=zlib", "--dry-run", "--offline"};
  EXPECT_THAT(tool(plan).err, HasSubstr("needs CMake >=99, and the newest on this machine"));
  install("own/cmake", "cmake version 99.0.0");
  tool.environment["PATH"] += ":" + tool.path("own").string();
  EXPECT_EQ(tool(plan).status, 0);
}

}  // namespace
}  // namespace crosstorch
