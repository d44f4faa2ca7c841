// Deploys small real models. The Python environment is the one that deploy makes in the cache.
#include <re2/re2.h>

#include <nlohmann/json.hpp>
#include <random>

#include "os/hash.hpp"
#include "os/tree.hpp"
#include "support/python.hpp"

namespace crosstorch {
namespace {

using testing::AllOf;
using testing::AnyOf;

class Deploy : public testing::Test {
 protected:
  void SetUp() override {
    use_test_python(tool);
    Progress quiet;
    Store store(shared_work() / "cache", quiet);
    fs::path script = checkout_path() / "tests/deploy/export_models.py";
    fs::path models =
        shared_work() / ("models-" + short_hash(read_file(script) + read_file(script.parent_path() / "slim_model.py")));
    FileLock lock = store.lock("test-models");
    if (!present(models / "scores.npy")) {
      fs::create_directories(models);
      Command command = test_python().command({script});
      command.folder = models;
      ProcessResult result = capture(command);
      ASSERT_TRUE(result.ok()) << result.output;
    }
    copy_tree(models, tool.folder.path());
  }

  // Runs the bundle `ship` on an empty root.
  ToolResult infer(const Strings& arguments) const {
    return tool.script(R"(mkdir -p empty; exec qemu-aarch64 -cpu cortex-a72 -L empty ship/infer "$@")", arguments);
  }

  // The last five floats of a file.
  std::vector<float> scores_in(const fs::path& file) const {
    std::string bytes = read_file(tool.path(file));
    std::vector<float> scores(5);
    std::memcpy(scores.data(), &bytes.at(bytes.size() - 20), 20);
    return scores;
  }

  void expect_right_scores(const std::string& image) const {
    fs::remove_all(tool.path("out"));
    ToolResult result = infer({"-o", "out", image, "ids.npy"});
    ASSERT_THAT(result.out, testing::StartsWith(
                                "out/0.npy: float32 [1, 5]\nout/1.npy: int64 [1]\nout/2.npy: float32 [1, 4, 8, 8]\n"))
        << result.err;
    EXPECT_THAT(scores_in("out/0.npy"), testing::Pointwise(testing::FloatNear(1e-5), scores_in("scores.npy"))) << image;
  }

  void expect_refusal(const Strings& arguments, const std::string& message) const {
    ToolResult result = infer(arguments);
    EXPECT_EQ(result.status, 2) << message;
    EXPECT_THAT(result.err, HasSubstr(message));
  }

  void expect_bad_inputs_to_be_refused() const {
    std::string image = read_file(tool.path("image.npy"));
    write_file(tool.path("cut.npy"), image.substr(0, 300));
    expect_refusal({"cut.npy", "ids.npy"}, "cannot read cut.npy: it is truncated");
    expect_refusal({"small.pt", "ids.npy"}, "it is a zip archive");
    expect_refusal({"image.npy"}, "the number of inputs is 1, but the model takes 2");
    expect_refusal({"double.npy", "ids.npy"}, "but it is float64 [1, 3, 8, 8]");
    expect_refusal({"image.npy", "three-ids.npy"}, "ids.shape[0] == image.shape[0]");
    expect_refusal({"--repeat", "0"}, "--repeat takes a positive number");
    copy_entry(tool.path("image.npy"), tool.path("0.npy"));
    expect_refusal({"0.npy", "ids.npy"}, "an output would replace the input 0.npy");
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must be repeatable.
    for (int i = 0; i < 30; ++i) {
      std::string damaged = image;
      damaged[6 + (random() % 70)] = std::string_view("9-(),' \xff")[random() % 8];
      write_file(tool.path("damaged.npy"), damaged);
      EXPECT_THAT(infer({"-o", "out", "damaged.npy", "ids.npy"}).status, AnyOf(0, 2)) << damaged.substr(0, 80);
    }
  }

  Tool tool;
};

TEST_F(Deploy, ShipsAnExportedProgramWithoutLibtorchAndKeepsItAfterAMismatch) {
  Strings deploy = {"deploy", "small.pt2", "raspberry-pi-4", "-o", "ship", "--json"};
  ToolResult result = tool(deploy);
  ASSERT_EQ(result.status, 0) << result.err;
  auto json = nlohmann::json::parse(result.out);
  EXPECT_EQ(json["runtime"], "slim") << result.err;
  EXPECT_EQ(json["outputs"][2]["shape"].dump(), "[3,4,8,8]");
  EXPECT_LT(json["largest_difference"], 1e-5);
  EXPECT_LT(tree_bytes(tool.path("ship")), 8000000);
  EXPECT_EQ(json["command"], "ship/infer -o outputs image.npy ids.npy");
  for (const char* image : {"image.npy", "fortran.npy", "big-endian.npy", "version-2.npy"}) expect_right_scores(image);
  EXPECT_THAT(infer({"-o", "out", "--repeat", "3", "image.npy", "ids.npy"}).out, HasSubstr(" ms over 3 runs\n"));
  expect_bad_inputs_to_be_refused();

  std::string before = content_digest(tool.path("ship"));
  result = tool({"deploy", "chaotic.pt2", "raspberry-pi-4", "-o", "ship", "--slim"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, AllOf(HasSubstr("do not match Python's"), HasSubstr("output 0: it differs by"),
                                Not(HasSubstr("output 1"))));
  EXPECT_EQ(content_digest(tool.path("ship")), before);
}

TEST_F(Deploy, ReadsAPhotograph) {
  ToolResult result = tool({"deploy", "brightness.pt2", "raspberry-pi-4", "-o", "ship", "--slim", "--input=photo.jpg"});
  ASSERT_EQ(result.status, 0) << result.err;
  ASSERT_EQ(infer({"-o", "out", "photo.jpg"}).status, 0);
  EXPECT_THAT(scores_in("out/0.npy"), testing::Pointwise(testing::FloatNear(1e-3), scores_in("brightness.npy")));
  for (const char* name : {"crosstorch-kernels", "torch-headers/LICENSE", "libjpeg62-turbo"}) {
    EXPECT_TRUE(present(tool.path("ship/licenses") / name)) << name;
  }
}

TEST_F(Deploy, FallsBackToLibtorchWithTheSameChecks) {
  ToolResult result = tool({"deploy", "factors.pt2", "raspberry-pi-4", "-o", "ship", "--slim"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("error: the slim runtime lacks aten.linalg_qr"));
  result = tool({"deploy", "factors.pt2", "raspberry-pi-4", "-o", "ship", "--os", "bookworm"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("aten.linalg_qr (export_models.py:"));
  EXPECT_THAT(result.out, AllOf(HasSubstr("with libtorch 2.16"), HasSubstr("variations of them in a row")));
  expect_refusal({"three-ids.npy"}, "ids.shape[0] % 4 == 0");
  result = infer({"-o", "out", "bad-ids.npy"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("index out of bounds"));
}

TEST_F(Deploy, DoctorNamesWhatTheSmallRuntimeLacks) {
  EXPECT_THAT(tool({"doctor", "eigenvalues.pt2"}).out, HasSubstr("slim runtime: lacks aten.linalg_eigvals, so"));
  EXPECT_THAT(tool({"doctor", "small.pt2"}).out, HasSubstr("slim runtime: none of these operators"));
}

TEST_F(Deploy, KeepsTheLogOfEachFailure) {
  Strings deploy = {"deploy", "chaotic.pt2", "raspberry-pi-4", "-o", "ship", "--slim"};
  write_program(tool.path("bin/python3"), fmt::format(R"(#!/bin/sh
case $1 in *compile_model.py) echo "process $$" && exit 1 ;; esac
{} "$@" | sed "s|^found program .*|found program $0|")",
                                                      test_python().program));
  tool.environment["PATH"] = tool.path("bin").string() + ":/usr/bin:/bin";
  std::set<std::string> logs;
  for (const ToolResult& result : {tool(deploy), tool(deploy)}) {
    std::string log;
    ASSERT_TRUE(RE2::PartialMatch(result.err, R"((/\S+/deploy-\d+\.log))", &log)) << result.err;
    logs.insert(read_file(log));
  }
  EXPECT_EQ(logs.size(), 2);
}

TEST(DeployResults, AreThoseOfPython) {
  ToolResult result = run_pytest("tests/deploy/test_results.py");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST(DeployResults, AreThoseOfPythonForTheRuntimesOperators) {
  ToolResult result = run_pytest("tests/deploy/test_operators.py");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST(DeployResults, MeetTheErrorBudgetWhenQuantised) {
  ToolResult result = run_pytest("tests/deploy/test_quantized.py");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST(DeployResults, AreThoseOfPythonForRandomModelsAndSizes) {
  Tool tool;
  use_test_python(tool);
  ToolResult result = tool.script(R"(python3 "$1/tests/deploy/random_models.py" "$0" 1 8)", {checkout_path()});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("480 of 480 calls agree"));
}

TEST_F(Deploy, ShipsTorchScriptWithLibtorch) {
  Strings deploy = {"deploy", "small.pt", "raspberry-pi-4", "-o", "ship", "--os", "bookworm", "--input", "fortran.npy"};
  ToolResult result = tool(deploy);
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("the number of inputs is 1, but the model is forward("));

  append(deploy, {"--input", "ids.npy"});
  result = tool(deploy);
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, AllOf(HasSubstr("with libtorch 2.16"), HasSubstr("lacks a TorchScript interpreter"),
                                HasSubstr("matches Python on an emulated cortex-a72"),
                                HasSubstr("run: ship/infer -o outputs fortran.npy ids.npy\n")));
  expect_right_scores("image.npy");
}

TEST_F(Deploy, CompilesTheModelOfTheExampleWithCmake) {
  ToolResult result = tool.script(R"(
    python3 "$1/export_model.py" model.pt2 >expected
    cmake -G Ninja -S "$1" -B build --toolchain "$2/toolchain.cmake" -DMODEL="$PWD/model.pt2" >&2
    cmake --build build >&2
    "$0" run --sdk "$2" -- build/smooth)",
                                  {checkout_path() / "examples/exported", current_sdk()});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("peak at sample"));
  EXPECT_EQ(result.out, read_file(tool.path("expected")));
}

}  // namespace
}  // namespace crosstorch
