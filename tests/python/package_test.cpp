// Runs the tests and the type check of the Python package.
#include "support/python.hpp"

namespace crosstorch {
namespace {

void expect_success(const ToolResult& result, const std::string& summary) {
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr(summary));
}

TEST(PythonPackage, PassesWithTheNewestTorch) { expect_success(run_pytest("python/tests"), " passed"); }

TEST(PythonPackage, PassesWithTheOldestTorch) { expect_success(run_pytest("python/tests", "2.9"), " passed"); }

TEST(PythonPackage, HasTheTypesThatTorchDeclares) {
  Tool tool;
  use_test_python(tool);
  expect_success(tool.script(R"(cd "$1/python" && python3 -m mypy --cache-dir "$2/mypy" ./*.py crosstorch)",
                             {checkout_path(), shared_work()}),
                 "no issues found");
}

}  // namespace
}  // namespace crosstorch
