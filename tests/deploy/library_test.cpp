// Uses the folders of `deploy --library` from C, C++ and Python. The programs are in the folder library/.
#include "support/python.hpp"

namespace crosstorch {
namespace {

class DeployLibrary : public testing::Test {
 protected:
  void SetUp() override {
    if (tool.script("grep -qw avx2 /proc/cpuinfo").status != 0) GTEST_SKIP() << "the libraries are for x86-64-v3";
    use_test_python(tool);
  }

  // Returns what the script printed. $1 is the folder of the programs.
  std::string output_of(const std::string& script) const {
    ToolResult result = tool.script("set -e -o pipefail\n" + script, {checkout_path() / "tests/deploy/library"});
    EXPECT_EQ(result.status, 0) << script << "\n" << result.out << result.err;
    return result.out;
  }

  void expect_only_the_interface_and_the_c_library() const {
    for (const char* list : {"nm -D --defined-only ship/libmodel.so", "nm -g --defined-only ship/libmodel.a"}) {
      EXPECT_EQ(output_of(std::string(list) + " | awk 'NF == 3 && $3 !~ /^ct_/ { print $3 }'"), "model_definition\n");
      // These are the functions that the header declares.
      output_of(std::string("diff <(") + list + R"( | grep -o 'ct_.*' | sort) \
        <(sed -n 's/^[a-z].* \(ct_[a-z_]*\)(.*/\1/p' ship/include/crosstorch/model.h | sort))");
    }
    EXPECT_THAT(output_of(R"(readelf -d ship/libmodel.so | sed -n 's/.*\(NEEDED\|PATH\).*\[\(.*\)\]/\2/p')"),
                testing::MatchesRegex("((libc|libm|libpthread|ld-linux-x86-64)\\.so\\.[0-9]\n)+"));
    EXPECT_EQ(output_of(R"({ nm -D ship/libmodel.so | grep -o 'GLIBC_.*'; echo GLIBC_2.31; } | sort -V | tail -n 1)"),
              "GLIBC_2.31\n");
    EXPECT_THAT(output_of("nm -D --undefined-only ship/libmodel.so"),
                AllOf(HasSubstr(" mmap"), Not(HasSubstr("getenv")), Not(HasSubstr("mallopt"))));
  }

  void expect_the_example_of_the_header_to_work() const {
    EXPECT_EQ(output_of(R"(
      sed -n 's/^ \*     //p' ship/include/crosstorch/model.h >example.c
      export PKG_CONFIG_PATH=$PWD/ship
      build() { cc -std=c99 -pedantic -Wall -Werror example.c "$@"; }
      build $(pkg-config --cflags --libs model) -Wl,-rpath,"$PWD/ship" -o dynamic
      build $(pkg-config --cflags --libs --static model) -static -o static
      cd ship
      ../dynamic
      ../static
      qemu-x86_64 -cpu Nehalem ../dynamic 2>&1 | grep -o 'this CPU lacks .* AVX2' | cut -d ' ' -f -4 || true
      qemu-x86_64 -cpu Nehalem ../static 2>&1 | grep -o 'this CPU lacks .* AVX2' | cut -d ' ' -f -4 || true)"),
              "30\n30\nthis CPU lacks instructions\nthis CPU lacks instructions\n");
  }

  void expect_two_models_in_one_program() const {
    output_of(R"(
      cmake -G Ninja -S "$1" -B build -DCMAKE_CXX_COMPILER=g++ -Dmodel_DIR="$PWD/ship" -DCMAKE_PREFIX_PATH="$PWD/second"
      cmake --build build -j 1)");
    for (const std::string program : {"shared", "static", "mixed"}) {
      EXPECT_THAT(
          output_of("build/" + program),
          testing::MatchesRegex("3 threads are right\n.*index out of bounds.*other.weights belongs to another.*"))
          << program;
    }
  }

  Tool tool;
};

// It is one test, because the two deploys take most of its time.
TEST_F(DeployLibrary, WorksFromCAndCppAndPythonAfterItIsMoved) {
  output_of(R"(
    python3 "$1/export_models.py"
    "$0" deploy score.pt2 add.pt2 x86-64-v3 --library --on native -o first
    "$0" deploy pick.pt2 x86-64-v3 --library --name other --on native -o second
    mv first ship)");
  ASSERT_FALSE(HasFailure());
  EXPECT_FALSE(present(tool.path("second/libmodel.so")));
  expect_only_the_interface_and_the_c_library();
  expect_the_example_of_the_header_to_work();
  expect_two_models_in_one_program();
  EXPECT_EQ(output_of(R"(PYTHONPATH=ship:second python3 -B "$1/use_models.py")"), "");
}

TEST_F(DeployLibrary, InferTellsAnOlderCpuWhatItLacks) {
  output_of(R"(
    python3 "$1/export_models.py"
    "$0" deploy pick.pt2 x86-64-v3 --slim --no-verify -o ship)");
  ToolResult result = tool.script("qemu-x86_64 -cpu Nehalem ship/infer");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, AllOf(HasSubstr("error: this CPU lacks instructions"), HasSubstr(" AVX2")));
}

}  // namespace
}  // namespace crosstorch
