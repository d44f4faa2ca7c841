// Runs the program infer with the test model.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>

#include "files.hpp"
#include "npy.hpp"

namespace crosstorch::infer {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class Infer : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "infer-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
    fs::create_symlink(CROSSTORCH_INFER, folder / "infer");
    save<float>("row.npy", CT_FLOAT32, {1, 4}, {1, 0, 0, 0});
    save<std::int64_t>("token.npy", CT_INT64, {}, {7});
  }

  void TearDown() override { fs::remove_all(folder); }

  // Writes the file with NumPy's spacing of the header.
  template <typename Element>
  void save(const std::string& name, ct_type type, std::vector<std::int64_t> shape, std::vector<Element> values) const {
    Array array(type, std::move(shape));
    values.resize(array.bytes.size() / sizeof(Element));
    std::string header = npy_header(array.view());
    header.replace(header.find("       }"), 8, " }      ");
    std::ofstream(folder / name) << header
                                 << std::string_view(reinterpret_cast<const char*>(values.data()), array.bytes.size());
  }

  template <typename Element>
  std::vector<Element> load(const std::string& name) const {
    const Array array = parse_npy(read_file(folder / name));
    std::vector<Element> values(array.bytes.size() / sizeof(Element));
    std::memcpy(values.data(), array.bytes.data(), array.bytes.size());
    return values;
  }

  // Runs a shell command in the folder. The result is its status, a colon, and all that it printed.
  std::string shell(const std::string& command) const {
    const std::string line = "cd '" + folder.string() + "' && { " + command + "; } 2>&1";
    std::FILE* pipe = popen(line.c_str(), "r");  // NOLINT(bugprone-command-processor)
    std::string printed;
    for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;) printed += static_cast<char>(byte);
    const int status = pclose(pipe);
    return std::to_string(WEXITSTATUS(status)) + ": " + printed;
  }

  std::map<std::string, std::string> content_of(const std::string& name) const {
    std::map<std::string, std::string> files;
    for (const auto& file : fs::directory_iterator(folder / name))
      files[file.path().filename()] = read_file(file.path());
    return files;
  }

  fs::path folder;
};

TEST_F(Infer, ProfilesEachLayerOnceUnderItsName) {
  const std::string time = " +[0-9.]+ +[0-9.]+%  ";
  EXPECT_THAT(shell("./infer --profile row.npy"),
              testing::MatchesRegex("0: .* ms  share  module   operators\n" + time + "head.0   linear\n" + time +
                                    "\\(model\\)  add\n\n +ms  share  operators\n(" + time +
                                    "(linear|add)\n){2}\n.* 5 runs\n"));
  EXPECT_THAT(shell("./infer --profile --repeat 9 --entry append token.npy"), HasSubstr("over 9 runs"));
}

TEST_F(Infer, WritesTheOutputsAndReplacesItsOwn) {
  EXPECT_EQ(shell("./infer -o a/b row.npy"), "0: a/b/0.npy: float32 [1, 3]\na/b/1.npy: float32 [3]\n");
  EXPECT_THAT(load<float>("a/b/0.npy"), ElementsAre(101, 205, 309));
  EXPECT_EQ(shell("cat token.npy | ./infer -o a/b/ --entry append --threads 2 /dev/stdin"),
            "0: a/b/0.npy: int64 [4]\n");
  EXPECT_THAT(load<std::int64_t>("a/b/0.npy"), ElementsAre(7, 0, 0, 0));
  EXPECT_EQ(content_of("a/b").size(), 2U);
}

TEST_F(Infer, HasStatus2ForBadArgumentsAndInputs) {
  EXPECT_THAT(shell("./infer --help"), HasSubstr("0: usage: infer"));
  EXPECT_THAT(shell("./infer --fast"), HasSubstr("2: error: unknown option --fast\nusage:"));
  EXPECT_THAT(shell("./infer row.npy -o"), HasSubstr("2: error: -o needs a value"));
  EXPECT_EQ(shell("./infer --threads 2x"), "2: error: --threads takes a positive number, not '2x'\n");
  EXPECT_THAT(shell("./infer --entry decode"), HasSubstr("2: error: the model has no entry point 'decode'"));
  EXPECT_THAT(shell("./infer token.npy"), HasSubstr("2: error: the input 'x' must be float32"));
  EXPECT_EQ(shell("./infer ."), "2: error: cannot read .: Is a directory\n");
  EXPECT_THAT(shell(R"(printf '\211PNG' >a.png; ./infer --entry grey a.png)"),
              HasSubstr("2: error: cannot read a.png: it is a damaged PNG file"));
}

TEST_F(Infer, TakesItsThreadsFromTheOptionAndThenFromTheEnvironment) {
  EXPECT_THAT(shell("OMP_NUM_THREADS=5000,2 ./infer row.npy"), HasSubstr("threads must be 0 to 1024, and is 5000"));
  EXPECT_THAT(shell("OMP_NUM_THREADS=5000 ./infer --threads 1 row.npy"), HasSubstr("0: ./0.npy"));
  EXPECT_THAT(shell("OMP_NUM_THREADS=many ./infer row.npy"), HasSubstr("0: ./0.npy"));
}

TEST_F(Infer, NamesItsMissingWeights) {
  EXPECT_THAT(shell("cp -L infer alone; ./alone row.npy"),
              testing::MatchesRegex("1: error: cannot read /.*/model.weights: No such file.*"));
}

TEST_F(Infer, GivesBfloat16AsFloat32) {
  save<float>("x.npy", CT_FLOAT32, {2}, {1.001F, -3});
  EXPECT_EQ(shell("./infer --entry bfloat x.npy"), "0: ./0.npy: float32 [2]\n");
  EXPECT_THAT(load<float>("0.npy"), ElementsAre(1, -3));
}

TEST_F(Infer, RepeatsAModelWhoseCacheFills) {
  EXPECT_THAT(shell("./infer --entry append --repeat 20 token.npy"),
              testing::MatchesRegex("0: ./0.npy.*median .* ms over 20 runs\n"));
  EXPECT_THAT(load<std::int64_t>("0.npy"), ElementsAre(7, 0, 0, 0));
}

TEST_F(Infer, ReplacesNoFileThatItDidNotWrite) {
  ASSERT_THAT(shell("./infer -o own row.npy"), HasSubstr("0: "));
  for (const char* make :
       {"cp row.npy", "echo notes >", "touch", "ln -s ../own/1.npy", "ln -s nowhere", "mkfifo", "mkdir"}) {
    EXPECT_EQ(
        shell(std::string("rm -rf out; mkdir out; ") + make + " out/1.npy; ./infer -o out row.npy; echo $?; ls -A out"),
        "0: error: an output would replace out/1.npy, which infer did not write; choose another folder with "
        "-o\n2\n1.npy\n")
        << make;
  }
  EXPECT_THAT(shell("chmod a-w own/1.npy; ./infer -o own row.npy"),
              HasSubstr("2: error: an output would replace the read-only"));
}

TEST_F(Infer, ReplacesNoInputEvenIfItWroteThatFile) {
  save<float>("x.npy", CT_FLOAT32, {2, 2}, {1, 2, 3, 4});
  ASSERT_THAT(shell("./infer --entry transpose -o out x.npy && ln -s out/0.npy link.npy"), HasSubstr("0: "));
  for (const std::string input : {"out/0.npy", "link.npy"}) {
    EXPECT_THAT(shell("./infer --entry transpose -o out " + input),
                HasSubstr("2: error: an output would replace the input " + input));
  }
  EXPECT_THAT(load<float>("out/0.npy"), ElementsAre(1, 3, 2, 4));
}

// A limit on the size of files makes writes fail as a full disk does.
TEST_F(Infer, KeepsThePreviousOutputsWhenItCannotWrite) {
  ASSERT_THAT(shell("./infer -o out row.npy"), HasSubstr("0: "));
  const auto before = content_of("out");
  for (const std::int64_t rows : {100, 4000}) {
    save<float>("rows.npy", CT_FLOAT32, {rows, 4}, {});
    EXPECT_EQ(shell("ulimit -f 1; ./infer -o out rows.npy"), "1: error: cannot write out/0.npy: File too large\n");
    EXPECT_EQ(content_of("out"), before);
  }
}

TEST_F(Infer, FailsWhenItCannotPrint) {
  EXPECT_EQ(shell("./infer row.npy >/dev/full"), "1: error: cannot print: No space left on device\n");
  EXPECT_EQ(shell("./infer row.npy >&-"), "1: error: cannot print: Bad file descriptor\n");
  EXPECT_THAT(load<float>("0.npy"), ElementsAre(101, 205, 309));
}

TEST_F(Infer, MakesAListOfCallsOnOneInstance) {
  save<float>("v.npy", CT_FLOAT32, {2}, {1, 2});
  std::ofstream(folder / "calls.txt") << "run forward row.npy\nrun forward token.npy\nrun forward row.npy\r\n"
                                         "reset\nrun forward row.npy\nrun add v.npy v.npy";
  ASSERT_EQ(shell("./infer --calls . -o out"), "0: ");
  EXPECT_THAT(read_file(folder / "out/1.error"), HasSubstr("but it is int64 []"));
  EXPECT_THAT(load<float>("out/2.1.npy"), ElementsAre(203, 412, 621));
  EXPECT_THAT(load<float>("out/4.1.npy"), ElementsAre(102, 207, 312));
  EXPECT_THAT(load<float>("out/5.input0.npy"), ElementsAre(2, 4));
  EXPECT_EQ(content_of("out").size(), 9U);
  EXPECT_THAT(shell("echo walk >calls.txt; ./infer --calls ."), HasSubstr("2: error: ./calls.txt:1: a line must be"));
}

}  // namespace
}  // namespace crosstorch::infer
