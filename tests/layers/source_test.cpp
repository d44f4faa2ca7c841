// Source builds: what is redone after a change, and what the accelerator does.
#include <csignal>

#include "compile/launch_rules.hpp"
#include "os/tree.hpp"
#include "spec/manifest.hpp"
#include "support/toy.hpp"

namespace crosstorch {
namespace {

constexpr const char* kLibrary = "sdk/sysroot/usr/lib/aarch64-linux-gnu/libhello.so";

class Source : public Toy {
 protected:
  void add_fix(const std::string& file, const std::string& find, const std::string& replace) const {
    append_file(recipe("source.toml"),
                fmt::format("[[fix]]\nid = 'edit'\nwhy = 'A test.'\nfile = '{}'\nfind = '{}'\nreplace = '{}'\n", file,
                            find, replace));
  }

  void accelerate(const std::string& keys, const std::string& header = "#include \"../../src/shared.hpp\"\n") const {
    write_file(recipe("all.hpp"), header);
    write_file(recipe("accelerate.toml"), "[[group]]\nname = 'all'\nfiles = ['src/*.cpp']\n" + keys);
  }

  Strings own() const { return {"--source", "hello=" + hello.string()}; }

  // The library's machine code, by function.
  std::string code() const {
    return capture({{"llvm-objdump-19", "-dC", "--no-show-raw-insn", "--no-leading-addr", tool.path(kLibrary)}}).output;
  }

  Strings results() const {
    Strings all;
    for (const auto& record : load_records(tree())) all.push_back(record.result);
    std::ranges::sort(all);
    return all;
  }
};

TEST_F(Source, InstallsARelocatableLayerWithItsLicence) {
  ASSERT_TRUE(builds());
  EXPECT_THAT(code(), HasSubstr("<one()>:\n               \tmov\tw0, #0x29"));
  EXPECT_THAT(read_file(tool.path("sdk/sysroot/usr/share/hello.cmake")), HasSubstr("set(ROOT ${CMAKE_SYSROOT}/usr)"));
  EXPECT_EQ(read_file(tool.path("sdk/licenses/hello/LICENSE")), "The licence of hello\n");
  EXPECT_THAT(build().out, HasSubstr("is up to date"));
}

TEST_F(Source, ANewFixRecompilesOneFileAndIsRecorded) {
  ASSERT_TRUE(builds());
  EXPECT_EQ(compiled().size(), 3);
  add_fix("two.cpp", "+ 2", "+ 7");
  ASSERT_TRUE(builds());
  EXPECT_THAT(compiled(), ElementsAre("src/two.cpp"));
  EXPECT_THAT(code(), HasSubstr("#0x2f"));
  EXPECT_EQ(load_manifest(tool.path("sdk")).packages.back().fixes.at(0).result, "applied");
}

TEST_F(Source, AFixThatDoesNotMatchFailsByName) {
  add_fix("two.cpp", "no such text", "x = 1");
  ToolResult result = build();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("the fix 'edit' does not match: two.cpp lacks its text"));
}

TEST_F(Source, ARemovedOptionIsForgotten) {
  ASSERT_TRUE(builds({"-D", "hello:HELLO_DEFINE=three=tres"}));
  EXPECT_THAT(code(), HasSubstr("<tres()>"));
  ASSERT_TRUE(builds());
  EXPECT_THAT(code(), HasSubstr("<three()>"));
}

TEST_F(Source, AnEditOfTheUsersTreeRecompilesItsDependentsAndTheTreeIsOnlyRead) {
  ASSERT_TRUE(builds(own()));
  compiled();
  write_file(hello / "shared.hpp", "#pragma once\nconstexpr int kShared = 50;\n");
  std::string before = stat_digest(hello);
  ASSERT_TRUE(builds(own()));
  EXPECT_THAT(compiled(), ElementsAre("src/one.cpp", "src/two.cpp"));
  EXPECT_EQ(stat_digest(hello), before);
}

TEST_F(Source, FilesOfTheDataFolderArePartOfTheSourceAndOfTheKey) {
  write_file(recipe("source.toml"), "data = ['extra']\nomit = ['extra/notes.*']\n" + read_file(recipe("source.toml")));
  append_file(recipe("source.toml"), R"(
[[fix]]
id = "include"
why = "A test."
file = "two.cpp"
find = "+ 2"
replace = "+\n#include \"extra/value.h\"\n"
)");
  write_file(tool.path("data/extra/value.h"), "1\n");
  ASSERT_TRUE(builds());
  compiled();
  write_file(tool.path("data/extra/notes.txt"), "Not a part of the source.\n");
  EXPECT_THAT(build().err, Not(HasSubstr("building hello")));
  write_file(tool.path("data/extra/value.h"), "7\n");
  EXPECT_THAT(build().err, HasSubstr("building hello"));
  EXPECT_THAT(compiled(), ElementsAre("src/two.cpp"));
  EXPECT_THAT(code(), HasSubstr("#0x2f"));
}

TEST_F(Source, ALinkOutOfTheUsersTreeIsNotWrittenThrough) {
  fs::rename(hello / "two.cpp", tool.path("elsewhere.cpp"));
  make_link(hello / "two.cpp", tool.path("elsewhere.cpp"));
  add_fix("two.cpp", "+ 2", "+ 7");
  ASSERT_TRUE(builds(own()));
  EXPECT_THAT(code(), HasSubstr("#0x2f"));
  EXPECT_THAT(read_file(tool.path("elsewhere.cpp")), HasSubstr("+ 2"));
}

TEST_F(Source, AFailedRebuildShowsItsFirstErrorAndLeavesTheEarlierSdk) {
  ASSERT_TRUE(builds());
  std::string before = sdk_digest();
  add_fix("two.cpp", "+ 2", "+ missing_name");
  ToolResult result = build();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("undeclared identifier 'missing_name'"));
  EXPECT_THAT(result.err, HasSubstr((tree() / "build.log").string()));
  EXPECT_EQ(sdk_digest(), before);
}

TEST_F(Source, ABuildFileThatNinjaCannotReadIsMadeAgainOnceItsSourceIsMended) {
  std::string good = read_file(hello / "CMakeLists.txt");
  write_file(hello / "CMakeLists.txt", good + "add_custom_command(TARGET hello POST_BUILD COMMAND echo $(unknown))\n");
  ASSERT_THAT(build(own()).err, HasSubstr("ninja: error: "));
  write_file(hello / "CMakeLists.txt", good);
  EXPECT_TRUE(builds(own()));
}

TEST_F(Source, APrecompiledHeaderChangesNoCodeAndFollowsItsIncludes) {
  ASSERT_TRUE(builds());
  std::string plain = code();
  accelerate("header = 'all.hpp'\n");
  ASSERT_TRUE(builds());
  EXPECT_THAT(results(), ElementsAre("accelerated", "accelerated", "accelerated", "header"));
  EXPECT_EQ(code(), plain);
  add_fix("shared.hpp", "40", "50");
  ASSERT_TRUE(builds());
  EXPECT_THAT(results(), Not(testing::Contains("retried")));
  EXPECT_THAT(code(), HasSubstr("#0x33"));
  ASSERT_TRUE(builds({"--no-accelerate"}));
  EXPECT_THAT(results(), ElementsAre("header", "plain", "plain", "plain"));
}

TEST_F(Source, GccUsesThePrecompiledHeaderAndBatchesAndFollowsTheirIncludes) {
  // `-H` marks a precompiled header that GCC does use with "!".
  accelerate("header = 'all.hpp'\nbatch = 8\nflags = ['-Oz', '-H']\n");
  write_file(hello / "zero.cpp", "static int kShared = 9;\nint zero() { return kShared; }\n");
  Strings flags = {"--toolchain", "aarch64-linux-gnu-", "--without", "gadget", "--source", "hello=" + hello.string()};
  ASSERT_TRUE(builds(flags));
  EXPECT_THAT(results(), ElementsAre("batched", "batched", "batched", "header", "retried"));
  for (const char* piece : {"#0x29", "#0x2a", "#0x3", "#0x9"}) EXPECT_THAT(code(), HasSubstr(piece));
  fs::remove(hello / "zero.cpp");
  ASSERT_TRUE(builds(flags));
  add_fix("shared.hpp", "40", "50");
  ASSERT_TRUE(builds(flags));
  EXPECT_THAT(read_file(tree() / "build.log"), testing::ContainsRegex("! [^ ]*\\.gch"));
  EXPECT_THAT(code(), HasSubstr("#0x33"));
}

TEST_F(Source, AFileThatFailsWithTheHeaderIsCompiledPlainlyAndReported) {
  accelerate("header = 'all.hpp'\n", "extern float three;\n");
  ToolResult result = build();
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("src/three.cpp failed when accelerated and was compiled plainly"));
  EXPECT_THAT(results(), ElementsAre("accelerated", "accelerated", "header", "retried"));
}

TEST_F(Source, ABatchPutsOutAMemberThatClashesAndFollowsEachMember) {
  accelerate("batch = 8\n");
  write_file(hello / "zero.cpp", "static int kShared = 9;\nint zero() { return kShared; }\n");
  ASSERT_TRUE(builds(own()));
  EXPECT_THAT(results(), ElementsAre("batched", "batched", "batched", "batched"));
  for (const char* piece : {"#0x29", "#0x2a", "#0x3", "#0x9"}) EXPECT_THAT(code(), HasSubstr(piece));
  write_file(hello / "zero.cpp", "static int kShared = 17;\nint zero() { return kShared; }\n");
  ASSERT_TRUE(builds(own()));
  EXPECT_THAT(code(), HasSubstr("#0x11"));
  write_file(hello / "three.cpp", "int three() { return 19; }\n");
  ASSERT_TRUE(builds(own()));
  EXPECT_THAT(code(), HasSubstr("#0x13"));
}

TEST_F(Source, ABatchLetsNoOverloadOrMacroReachAnotherFile) {
  accelerate("batch = 8\n");
  write_file(hello / "a.cpp", "static int pick(int) { return 21; }\nint a() { return pick(0); }\n#define FAST\n");
  write_file(hello / "b.cpp", "static int pick(long) { return 22; }\nint b() { return pick(0); }\n");
  write_file(hello / "c.cpp", "#ifndef FAST\nint c() { return 23; }\n#endif\n");
  ASSERT_TRUE(builds(own()));
  for (const char* piece : {"#0x15", "#0x16", "#0x17"}) EXPECT_THAT(code(), HasSubstr(piece));
}

TEST_F(Source, CcachesRemoteStorageServesAnotherEmptyCache) {
  accelerate("header = 'all.hpp'\n");
  tool.environment.erase("CCACHE_DISABLE");
  tool.environment["CCACHE_REMOTE_STORAGE"] = "file:" + tool.path("remote").string();
  ASSERT_TRUE(builds());
  std::string first = sdk_digest();
  for (const auto& folder : {cache(), tool.path("home")}) fs::remove_all(folder);
  ASSERT_TRUE(builds());
  EXPECT_THAT(capture({{"ccache", "--print-stats"}, tool.environment}).output, HasSubstr("direct_cache_hit\t3\n"));
  EXPECT_EQ(sdk_digest(), first);
}

TEST_F(Source, AWorkerCompilesAndADeadOneCostsNothing) {
  for (int i = 0; i < 12; ++i)
    write_file(hello / fmt::format("f{}.cpp", i), fmt::format("int f{0}() {{ return {0}; }}\n", i));
  ASSERT_TRUE(builds(own()));
  std::string alone = code();
  fs::remove_all(cache());
  int port = free_port();
  Background worker({{"distccd", "--daemon", "--no-detach", "--log-stderr", "--listen", "127.0.0.1", "--allow",
                      "127.0.0.1", "--port", std::to_string(port), "--jobs", "2"},
                     {{"PATH", "/usr/bin"}, {"DISTCC_CMDLIST", checkout_path() / "tests/layers/compilers.txt"}}});
  wait_until([&] { return is_listening(port); });
  Strings flags = {"-j", "1", "--workers", fmt::format("127.0.0.1:{}/2,127.0.0.1:{}/2", free_port(), port)};
  append(flags, own());
  ASSERT_TRUE(builds(flags));
  EXPECT_THAT(results(), testing::Contains("sent")) << worker.output();
  EXPECT_EQ(code(), alone);
}

TEST_F(Source, ACompilerKilledForMemoryIsRunAgainWithFewerJobs) {
  // The compiler waits at this pipe until the test has found it.
  shell("mkfifo gate");
  write_file(hello / "slow.cpp", fmt::format("#include \"{}\"\nint slow() {{ return 0; }}\n", tool.path("gate")));
  Strings flags = own();
  append(flags, {"-j", "2"});
  Background running(tool.command(build_arguments(flags)));
  Command find{{"pgrep", "-f", fmt::format("^[^ ]*clang.* {}.*slow.cpp$", "-ffile-prefix-map=" + cache().string())}};
  wait_until([&] { return capture(find).ok(); });
  int compiler = std::stoi(capture(find).output);
  kill(compiler, SIGSTOP);
  shell("rm gate; touch gate");
  kill(compiler, SIGKILL);
  EXPECT_EQ(running.wait(), 0) << running.output();
  EXPECT_THAT(running.output(), HasSubstr("going on with -j 1"));
}

}  // namespace
}  // namespace crosstorch
