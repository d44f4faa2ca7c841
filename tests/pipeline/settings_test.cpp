// Requests that an earlier release got wrong: dry runs, ~, outputs inside a source, and misspelt options.
#include "os/tree.hpp"
#include "support/toy.hpp"

namespace crosstorch {
namespace {

using ProjectSettings = Toy;

TEST_F(ProjectSettings, ADryRunStartsNoProgramThatTheFileNames) {
  for (const char* name : {"x-gcc", "x-g++", "setup"})
    write_program(tool.path("tools") / name, "#!/bin/sh\n: >" + tool.path("ran").string() + "\n");
  for (std::string toolchain : {"tools/x-", "tools/setup"}) {
    write_file(tool.path("crosstorch.toml"), "toolchain = '" + toolchain + "'\n");
    EXPECT_THAT(build({"--dry-run"}).out, HasSubstr("unchecked: the toolchain " + toolchain));
    EXPECT_FALSE(present(tool.path("ran")));
  }
  build({"--dry-run", "--toolchain", "tools/setup"});
  EXPECT_TRUE(present(tool.path("ran")));
}

TEST_F(ProjectSettings, ADryRunRefusesTheOutputAndCountsWhatIsNotCached) {
  write_file(tool.path("sdk/mine"), "");
  EXPECT_EQ(build({"--dry-run"}).status, 2);
  fs::remove_all(tool.path("sdk"));
  EXPECT_THAT(build({"--dry-run"}).out, HasSubstr("to download: 1 MB"));
  ASSERT_TRUE(builds());
  EXPECT_THAT(build({"--dry-run"}).out, HasSubstr("to download: 0 MB"));
}

TEST_F(ProjectSettings, TildeIsTheHomeFolder) {
  copy_tree(hello, tool.path("home/hello"));
  write_file(tool.path("crosstorch.toml"), "output = '~/sdk'\nsource = 'hello=~/hello'\n");
  ToolResult result = tool({"build", "a53", "--without", "torch,opencv", "--with", "hello", "--no-verify"});
  EXPECT_TRUE(fs::exists(tool.path("home/sdk/sdk.json"))) << result.err;
  EXPECT_FALSE(present(tool.path("~")));
}

TEST_F(ProjectSettings, OutputsInsideASourceTreeAreNotSource) {
  tool.environment["CROSSTORCH_CACHE"] = hello / "cache";
  Strings flags = {"--source", "hello=" + hello.string(), "-o", hello / "out"};
  ASSERT_TRUE(builds(flags));
  EXPECT_THAT(build(flags).out, HasSubstr("is up to date"));
  EXPECT_THAT(glob_tree(tree() / "src", {"out/**", "cache/**"}), IsEmpty());
}

TEST_F(ProjectSettings, AMisspeltCmakeOptionIsNamed) {
  append_file(hello / "CMakeLists.txt", "option(HELLO_LOUDLY \"\" OFF)\n");
  auto define = [&](const std::string& name) {
    return build({"--source", "hello=" + hello.string(), "-D", "hello:" + name + "=ON"});
  };
  ToolResult result = define("HELLO_LOUDYL");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("did you mean 'HELLO_LOUDLY'?"));
  result = define("UNRELATED");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("do not use the option UNRELATED"));
  EXPECT_THAT(define("HELLO_LOUDLY").err, Not(HasSubstr("option")));
}

TEST_F(ProjectSettings, ALockFromBeforeASuggestionStaysComplete) {
  write_file(tool.path("crosstorch.toml"), "");
  ASSERT_TRUE(builds());
  copy_tree(tool.path("data/recipes/gadget"), tool.path("data/recipes/extra"));
  write_file(tool.path("data/recipes/extra/debian.toml"),
             "[[release]]\nversion = '1'\nbase = 'debian-11'\npackages = ['toy-unused']\n");
  append_file(tool.path("data/recipes/gadget/debian.toml"), "[[when]]\nsuggests = ['extra']\n");
  for (const char* flag : {"--locked", "--offline"}) EXPECT_THAT(build({flag}).out, HasSubstr("is up to date")) << flag;
  EXPECT_THAT(build().out, HasSubstr("is up to date"));
  fs::remove(tool.path("crosstorch.lock"));
  EXPECT_THAT(build().out, HasSubstr("extra 1 (debian)"));
}

TEST_F(ProjectSettings, AFullCacheDiskIsNotBlamedOnTheNetwork) {
  ToolResult result = tool.script(R"(mkdir cache; exec unshare -rm bash -c '
    mount -t tmpfs -o size=256k tmpfs cache; "$0" cache info >&2; head -c 236k /dev/zero >cache/filler; exec "$0" "$@"' "$0" "$@")",
                                  build_arguments());
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, testing::AllOf(HasSubstr("the disk of the cache is full"), Not(HasSubstr("network"))));
}

}  // namespace
}  // namespace crosstorch
