// Runs the commands that the manual shows.
#include <re2/re2.h>

#include "spec/manifest.hpp"
#include "support/python.hpp"

namespace crosstorch {
namespace {

// A script of the page's blocks of shell and Python, in order. Other blocks are not marked with a language.
std::string script_of_page(const std::string& page) {
  std::string text = read_file(checkout_path() / page);
  std::string script = "PATH=$(dirname \"$0\"):$PATH\n";
  re2::StringPiece rest = text;
  for (std::string language, block; RE2::FindAndConsume(&rest, "(?s)```(sh|python)\n(.*?)```", &language, &block);)
    script += language == "sh" ? block : "python3 - <<'END_OF_PYTHON'\n" + block + "END_OF_PYTHON\n";
  return script;
}

TEST(Manual, TheReadmeDeploysAModelAndBundlesAProgram) {
  Tool tool;
  use_test_python(tool);
  tool.environment["PYTHONPATH"] = checkout_path() / "python";
  tool.environment["PYTHONDONTWRITEBYTECODE"] = "1";
  ToolResult result = tool.script(script_of_page("README.md"));
  ASSERT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_EQ(load_manifest(tool.path("sdk")).proof.status, kProven);
  EXPECT_THAT(tool.script("mkdir empty; qemu-aarch64 -L empty ship/infer --help").out, HasSubstr("--repeat"));
  EXPECT_EQ(tool.script("qemu-aarch64 -L empty app/app").out, "y = 1.94 x + 1.09\n");
}

TEST(Manual, ThePageOnDeployingRunsAModelWithAnotherBatchSize) {
  Tool tool;
  use_test_python(tool);
  ToolResult result = tool.script(script_of_page("docs/deploy.md"));
  ASSERT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("matches Python"));
  EXPECT_EQ(tool.script(R"sh(python3 -c 'import numpy; print(numpy.load("outputs/0.npy").shape)')sh").out, "(3, 4)\n");
}

TEST(Manual, TheExampleOfAddingAPackageGivesAProvenSdk) {
  Tool tool;
  ToolResult result = tool.script(script_of_page("docs/recipes.md"));
  ASSERT_EQ(result.status, 0) << result.out << result.err;
  Proof proof = load_manifest(tool.path("sdk")).proof;
  EXPECT_EQ(proof.status, kProven);
  EXPECT_THAT(proof.checks, testing::Contains(testing::AllOf(testing::Field(&CheckRecord::name, "median.of-three"),
                                                             testing::Field(&CheckRecord::result, "passed"))));
  for (const char* file :
       {"sysroot/usr/include/median.h", "sysroot/usr/lib/aarch64-linux-gnu/libmedian.so", "licenses/median"})
    EXPECT_TRUE(present(tool.path("sdk") / file)) << file;
}

}  // namespace
}  // namespace crosstorch
