// `init`, and the project that it writes.
#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "doctor/model_files.hpp"
#include "spec/request.hpp"
#include "support/tool.hpp"

namespace crosstorch {
namespace {

// A tool whose pip sees only an index on disk, with empty wheels of these releases of torch for 64-bit Arm.
struct InitTool : Tool {
  explicit InitTool(const Strings& releases = {"2.6.0"}) {
    std::string page;
    for (const auto& release : releases) {
      std::string name = fmt::format("torch-{}-cp310-cp310-manylinux_2_28_aarch64.whl", release);
      write_file(index.path() / "torch" / name, "");
      page += fmt::format("<a href=\"{0}\">{0}</a>\n", name);
    }
    write_file(index.path() / "torch/index.html", page);
    environment.insert({{"PIP_CONFIG_FILE", "/dev/null"}, {"PIP_INDEX_URL", "file://" + index.path().string()}});
  }

  TemporaryFolder index;
};

std::string torch_of_project(const Tool& tool) {
  Request request = load_request(tool.path("crosstorch.toml"));
  return has(request.latest, "torch") ? "latest" : value_or(request.versions, "torch");
}

const char* const kConfigureBuildAndTest =
    "cmake --preset default >&2; cmake --build --preset default >&2; ctest --preset default";

TEST(Init, TheDefaultProjectBuildsPassesItsTestAndIgnoresItsOutputs) {
  Tool tool;
  ASSERT_EQ(tool({"init", "cortex-a53", "--torch", "2.6"}).status, 0);
  fs::create_directory_symlink(prebuilt_sdk(), tool.path("sdk"));
  ToolResult result = tool.script(kConfigureBuildAndTest);
  ASSERT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("100% tests passed, 0 tests failed out of 1"));
  // This is the least-squares line through the four points in main.cpp.
  EXPECT_EQ(tool({"run", "--sdk", "sdk", "--", "build/app"}).out, "y = 1.94 x + 1.09\n");
  // An editor needs no other file to find the SDK's headers.
  std::string command = nlohmann::json::parse(read_file(tool.path("build/compile_commands.json"))).at(0).at("command");
  EXPECT_THAT(command, testing::AllOf(HasSubstr("--target=aarch64"), HasSubstr("--sysroot="), HasSubstr("-std=")));
  EXPECT_EQ(tool.script("rm sdk; for each in sdk ship ship.debug; do mkdir $each; touch $each/file; done; "
                        " git init -q; git ls-files -o --exclude-standard")
                .out,
            ".clangd\n.gitignore\nCMakeLists.txt\nCMakePresets.json\ncrosstorch.toml\nmain.cpp\nmodel.cpp\nmodel.hpp\n"
            "model_test.cpp\n");
}

TEST(Init, WithoutTorchTheCommandThatItPrintsMakesTheSdkAndPassesTheTest) {
  Tool tool;
  ToolResult result = tool({"init", "a53", "--from", "source", "--without", "torch,opencv", "--no-verify"});
  std::string next;
  ASSERT_TRUE(RE2::PartialMatch(result.out, "next: (.*)", &next)) << result.err;
  result = tool.script(R"(PATH=$(dirname "$0"):$PATH; )" + next);
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("100% tests passed, 0 tests failed out of 1"));
  EXPECT_TRUE(present(tool.path("crosstorch.lock")));
}

TEST(Init, ItWritesTheNewestSeriesThatTheTargetRunsAndSaysWhereThatStarts) {
  // The wheel of 2.10 needs a later CPU than the Raspberry Pi 4's.
  for (const auto& [target, series] : StringPairs{{"pi4", "2.9"}, {"pi5", "2.10"}}) {
    InitTool tool({"2.8.0", "2.9.1", "2.10.0"});
    ToolResult result = tool({"init", target});
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(torch_of_project(tool), series);
    EXPECT_THAT(result.out, HasSubstr("will start on Debian 11, Ubuntu 20.04, Raspberry Pi OS Bullseye and later"));
  }
}

TEST(Init, TheOptionsLimitTheSeries) {
  const std::map<Strings, std::string> cases = {{{"a53", "--from", "source"}, "2.6"},
                                                {{"a53", "--from", "debian", "--os", "bookworm"}, "1.13"},
                                                {{"riscv64"}, "2.6"},
                                                {{"a53", "--torch", "1.13"}, "1.13"},
                                                {{"a53", "--without", "torch"}, ""},
                                                {{"a53", "--offline"}, "latest"},
                                                {{"x86-64"}, "latest"}};
  for (const auto& [options, series] : cases) {
    InitTool tool;
    Strings arguments = {"init"};
    append(arguments, options);
    ToolResult result = tool(arguments);
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(torch_of_project(tool), series) << join(options, " ");
    EXPECT_EQ(contains(result.err, "the first build will choose"), series == "latest") << result.err;
    EXPECT_EQ(contains(result.out, "will start on"), !has(options, "--os"));
  }
}

TEST(Init, TheSettingsGiveThePlanThatTheOptionsGive) {
  Tool tool;
  const Strings options = {"pi4",    "--torch", "1.13",   "--from",     "source",      "--from",         "zlib=debian",
                           "--with", "lmdb",    "--with", "glog,boost", "--without",   "opencv",         "-j",
                           "3",      "--glibc", "2.36",   "--offline",  "--no-verify", "--no-accelerate"};
  auto with_options = [&](Strings command) {
    append(command, options);
    return tool(command);
  };
  ToolResult from_options = with_options({"build", "--dry-run"});
  ASSERT_THAT(from_options.out, HasSubstr("lmdb")) << from_options.err;
  ASSERT_EQ(with_options({"init"}).status, 0);
  EXPECT_EQ(tool({"build", "--dry-run"}).out, from_options.out);
  Request request = load_request(tool.path("crosstorch.toml"));
  EXPECT_EQ(request.jobs, 3);
  EXPECT_TRUE(request.offline && !request.verify && !request.accelerate && !request.locked);
}

TEST(Init, EveryOptionIsAKeyOfTheSettingsFile) {
  Tool tool;
  std::string help = tool({"init", "--help"}).out;
  re2::StringPiece rest = help;
  Strings keys;
  for (std::string name; RE2::FindAndConsume(&rest, R"((?m)^  (?:-\w,)?--(?:no-)?([\w-]+))", &name);) {
    if (name != "help" && name != "model") keys.push_back(replace_all(name, "-", "_"));
  }
  EXPECT_THAT(keys, testing::IsSupersetOf({"cuda_arch", "jobs", "verify"}));
  auto error_for = [&](const std::string& key) {
    write_file(tool.path("crosstorch.toml"), key + " = 1\n");
    return error_of([&] { load_request(tool.path("crosstorch.toml")); });
  };
  EXPECT_THAT(error_for("no_such_option"), HasSubstr("unknown key"));
  for (const auto& key : keys) EXPECT_THAT(error_for(key), Not(HasSubstr("unknown key")));
}

TEST(Init, AnOptionsTextReachesTheSettingsUnchanged) {
  const Strings pieces = {"\"", "'", "\\", "\n", "\r",     "\t", "\x7f",    "\x01",
                          "#",  " ", "]",  "é",  "\u2028", "😀", "@model@", "a"};
  StringMap options;
  Strings arguments = {"init", "a53", "--from", "source"};
  for (const auto& first : pieces) {
    for (const auto& second : pieces) {
      std::string name = fmt::format("X{}", options.size());
      options[name] = first + second;
      append(arguments, {"-D", fmt::format("zlib:{}={}", name, options[name])});
    }
  }
  Tool tool;
  ASSERT_EQ(tool(arguments).status, 0);
  EXPECT_EQ(load_request(tool.path("crosstorch.toml")).options.at("zlib"), options);
}

TEST(Init, ATorchScriptModelsPathReachesCMakeUnchanged) {
  Tool tool;
  const std::string name = "my \"model\" ${HOME} $<1:x> $(id) @libraries@ #é].pt";
  const std::string bytes = torchscript("");
  write_file(tool.path("models") / name, bytes);
  ASSERT_EQ(tool({"init", "a53", "--torch", "2.6", "--model", tool.path("models") / name}).status, 0);
  EXPECT_THAT(read_file(tool.path("model.cpp")), HasSubstr("torch::jit::load"));
  EXPECT_THAT(read_file(tool.path("CMakeLists.txt")), Not(HasSubstr(tool.path("").string())));
  fs::create_directory_symlink(prebuilt_sdk(), tool.path("sdk"));
  ToolResult result = tool.script("cmake --preset default; ninja -C build build.ninja");
  ASSERT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, testing::EndsWith("no work to do.\n"));
  EXPECT_EQ(read_file(tool.path("build/model.pt")), bytes);
}

TEST(Init, AnExportedModelGivesTheReleaseAndTheInputs) {
  for (const auto& [option, release] : StringPairs{{"--no-verify", "2.9"}, {"--torch=2.10", "2.10"}}) {
    Tool tool;
    write_file(tool.path("net.pt2"), exported_program("2.9.1+cu128"));
    ASSERT_EQ(tool({"init", "pi5", "--model", "net.pt2", option}).status, 0);
    EXPECT_EQ(load_request(tool.path("crosstorch.toml")).versions.at("torch"), release);
    EXPECT_THAT(read_file(tool.path("CMakeLists.txt")), HasSubstr("crosstorch_add_model(model network"));
    EXPECT_THAT(read_file(tool.path("model.cpp")), HasSubstr("input1 = torch::zeros({1}, torch::kInt64);"));
  }
}

TEST(Init, ItOverwritesNothing) {
  Tool tool;
  write_file(tool.path("main.cpp"), "mine");
  fs::create_symlink("nowhere", tool.path("model.cpp"));
  ToolResult result = tool({"init", "a53", "--offline"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("already has main.cpp, model.cpp"));
  EXPECT_THAT(list_folder(tool.path("")), ElementsAre("main.cpp", "model.cpp"));
  EXPECT_EQ(read_file(tool.path("main.cpp")), "mine");

  Tool repository;
  write_file(repository.path(".gitignore"), "mine");
  EXPECT_THAT(repository({"init", "a53", "--offline"}).out,
              HasSubstr("kept .gitignore; add these lines to it: /.cache/ /build/"));
  EXPECT_EQ(read_file(repository.path(".gitignore")), "mine");
  EXPECT_EQ(repository({"init", "a53", "--offline"}).status, 0);
  EXPECT_THAT(repository({"init", "pi4", "--offline"}).err, HasSubstr("already has crosstorch.toml;"));
}

TEST(Init, BadInputIsRefusedBeforeAnythingIsWritten) {
  TemporaryFolder models;
  write_file(models.path() / "notes.pt", "some words");
  for (const char* name : {"good.pt", "a;b.pt"}) write_file(models.path() / name, torchscript(""));
  const std::map<Strings, std::string> cases = {
      {{"init"}, "target is required"},
      {{"init", "cortex-a35"}, "did you mean 'cortex-a53'?"},
      {{"init", "a53", "--with", "opnecv"}, "did you mean 'opencv'?"},
      {{"init", "a53", "--model", "missing.pt"}, "missing.pt"},
      {{"init", "a53", "--model", models.path()}, models.path()},
      {{"init", "a53", "--model", models.path() / "notes.pt"}, "notes.pt is neither"},
      {{"init", "a53", "--model", models.path() / "a;b.pt"}, "CMake and Ninja cannot use the path"},
      {{"init", "a53", "--model", models.path() / "good.pt", "--without", "torch"}, "the program needs torch"},
      {{"init", "a53", "--from", "source", "-D", "zlib:X=\xff"}, "not valid UTF-8"}};
  for (const auto& [arguments, message] : cases) {
    InitTool tool;
    ToolResult result = tool(arguments);
    EXPECT_EQ(result.status, 2) << message;
    EXPECT_THAT(result.err, HasSubstr(message));
    EXPECT_THAT(list_folder(tool.path("")), IsEmpty());
  }
}

}  // namespace
}  // namespace crosstorch
