// Runs the program on logs that real compilers, linkers, loaders and build tools write.
#include <nlohmann/json.hpp>

#include "support/tool.hpp"

namespace crosstorch {
namespace {

using Json = nlohmann::json;

class Explain : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text) { write_file(tool.path(name), text); }

  ProcessResult shell(const std::string& script) {
    return capture({{"sh", "-ec", script}, clean_environment(), tool.folder.path()});
  }

  void prepare(const std::string& script) {
    ProcessResult process = shell(script);
    ASSERT_TRUE(process.ok()) << process.output;
  }

  // Expects the script to fail with exactly these diagnoses, where a "?" marks a guess. The line of each contains
  // `text`.
  void expect_causes(const std::string& script, const Strings& ids, const std::string& text) {
    ProcessResult process = shell(script);
    SCOPED_TRACE(script + "\n" + process.output);
    ASSERT_FALSE(process.ok());
    write("log", process.output);
    ToolResult result = tool({"explain", "log", "--json", "--offline"});
    ASSERT_EQ(result.status, 0) << result.err;
    Json diagnoses = Json::parse(result.out)["diagnoses"];
    Strings found;
    for (const auto& each : diagnoses) {
      found.push_back(each["id"].get<std::string>() + (each["certain"] ? "" : "?"));
      EXPECT_THAT(each["line"].get<std::string>(), HasSubstr(text));
    }
    EXPECT_EQ(found, ids);
  }

  void expect_cause(const std::string& script, const std::string& id, const std::string& text) {
    expect_causes(script, {id}, text);
  }

  Tool tool;
  const std::string program = shell_word(program_path().string());
  const Strings linkers = {"ld.bfd", "ld.gold", "ld.lld-19"};
};

TEST_F(Explain, KernelWrappersOfAnInSourceBuild) {
  write("src/Activation.cpp", "namespace at::native { int relu_stub = 1; }\n");
  write("src/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.21)
    set(CMAKE_CXX_COMPILER_FORCED ON)
    project(kernels CXX)
    file(GLOB kernels RELATIVE ${CMAKE_SOURCE_DIR} *.cpp)
    add_library(torch_cpu SHARED)
    foreach(kernel IN LISTS kernels)
      file(WRITE ${CMAKE_BINARY_DIR}/${kernel}.DEFAULT.cpp "#include \"${CMAKE_SOURCE_DIR}/${kernel}\"\n")
      target_sources(torch_cpu PRIVATE ${CMAKE_BINARY_DIR}/${kernel}.DEFAULT.cpp)
    endforeach())");
  prepare("cmake -G Ninja -S src -B src; ninja -C src; cmake -G Ninja -S src -B fresh");
  expect_cause("ninja -C fresh", "in-source-build-duplicate-kernels", "multiple definition");
  for (const auto& linker : linkers) {
    expect_cause(linker + " -shared fresh/CMakeFiles/torch_cpu.dir/*.o", "in-source-build-duplicate-kernels",
                 "relu_stub");
  }
}

TEST_F(Explain, AVectorMoveUnderGnuAs) {
  write("gemm.S", "MOV V8.4s, V9.4s\n");
  expect_cause("aarch64-linux-gnu-as gemm.S", "neon-mov-4s", "gemm.S:1: Error");
  expect_cause("aarch64-linux-gnu-as gemm.S 2>&1 | grep Error; echo '[ 45%] Building'; false", "neon-mov-4s", "Error");
  prepare("clang-19 --target=aarch64-linux-gnu -c gemm.S; sed -i s/4s/16b/g gemm.S; aarch64-linux-gnu-as gemm.S");
}

TEST_F(Explain, MixedStringAbisInBothDirections) {
  write("api.h", "#include <bits/stringfwd.h>\nnamespace c10 { void warn(const std::string&); }\n");
  write("c10.cpp", "#include \"api.h\"\nvoid c10::warn(const std::string&) {}\n");
  write("app.cpp", "#include \"api.h\"\nstd::string* text;\nint main() { c10::warn(*text); }\n");
  prepare(R"(for abi in 0 1; do
    mkdir $abi
    g++ -D_GLIBCXX_USE_CXX11_ABI=$abi -fPIC -shared c10.cpp -o $abi/libc10.so
    g++ -D_GLIBCXX_USE_CXX11_ABI=$abi -c app.cpp -o $abi/app.o
    g++ $abi/app.o -L$abi -lc10 -o $abi/app
    LD_LIBRARY_PATH=$abi $abi/app
  done)");
  for (const auto& linker : linkers) {
    for (const char* inputs : {" -e main 0/app.o 1/libc10.so", " -e main 1/app.o 0/libc10.so"}) {
      expect_cause("set -x; " + linker + inputs, "cxx11-abi-mismatch", "c10::warn");
      // Without the command, the log is the same as that of a link without the library.
      expect_causes(linker + inputs, {"cxx11-abi-mismatch?", "libtorch-not-linked?"}, "c10::warn");
    }
  }
  expect_cause("set -x; g++ -Wl,--as-needed -L1 -lc10 app.cpp", "libtorch-not-linked", "c10::warn");
  expect_cause("LD_LIBRARY_PATH=1 0/app", "cxx11-abi-mismatch", "symbol lookup error");
  expect_cause("LD_LIBRARY_PATH=0 1/app", "cxx11-abi-mismatch", "symbol lookup error");
  expect_cause("1/app", "shared-library-not-found", "libc10.so");
  for (std::string compiler : {"g++", "clang++-19"}) {
    expect_cause(compiler + " -fdiagnostics-color=always -D_GLIBCXX_USE_CXX11_ABI= -c app.cpp", "cxx11-abi-empty",
                 "error:");
  }
}

// Every function of the real library that this program calls has a std::string.
TEST_F(Explain, LibtorchBeforeTheObjectThatNeedsIt) {
  write("app.cpp",
        "#include <c10/core/Device.h>\nint main(int, char** words) { return c10::Device(words[1]).index() + "
        "c10::Device(c10::kCPU, **words).str().size(); }\n");
  std::string compiler = shell_word((prebuilt_sdk() / "bin/crosstorch-c++").string());
  std::string link = compiler + " --ld-path=/usr/bin/aarch64-linux-gnu-ld.bfd -Wl,--as-needed ";
  prepare(compiler + " -c app.cpp; " + link + "app.o -lc10");
  expect_cause("set -x; " + link + "-lc10 app.o", "libtorch-not-linked", "c10::");
  expect_causes(link + "-lc10 app.o", {"cxx11-abi-mismatch?", "libtorch-not-linked?"}, "c10::");
}

// The program is built for the MSP430, which no host and no binfmt_misc emulator can run.
TEST_F(Explain, AProtocThatWasBuiltForTheTarget) {
  write("main.c", "void _start(void) {}\n");
  prepare("mkdir bin; clang-19 --target=msp430 -c main.c; ld.lld-19 main.o -o bin/protoc");
  write("Makefile", "torch.pb.cc:\n\tcd . && bin/protoc --cpp_out=. torch.proto\n");
  write("build.ninja", "rule protoc\n  command = bin/protoc --cpp_out=. torch.proto\nbuild torch.pb.cc: protoc\n");
  for (const char* build : {"make", "make SHELL=/bin/bash", "ninja"})
    expect_cause(build, "host-protoc-missing", "protoc:");
}

TEST_F(Explain, ALibraryThatNeedsANewerGlibc) {
  write("libm.c", "int future(void) { return 0; }\n");
  write("libm.map", "GLIBC_2.999 { future; };\n");
  write("torch.c", "int future(void);\nint work(void) { return future(); }\n");
  write("app.c", "int work(void);\nint main(void) { return work(); }\n");
  prepare(R"(mkdir newer
    gcc -shared -fPIC libm.c -Wl,--version-script=libm.map,-soname,libm.so.6 -o newer/libm.so.6
    gcc -shared -fPIC torch.c newer/libm.so.6 -o libtorch_cpu.so
    gcc app.c -L. -ltorch_cpu -Wl,-rpath-link,newer -o app
    LD_LIBRARY_PATH=.:newer ./app)");
  expect_cause("LD_LIBRARY_PATH=. ./app", "glibc-too-old", "`GLIBC_2.999' not found");
  expect_cause("gcc app.c -L. -ltorch_cpu", "glibc-too-old", "future@GLIBC_2.999");
}

TEST_F(Explain, LibrariesForAnotherCpu) {
  write("a.c", "void _start(void) {}\n");
  prepare(R"(clang-19 --target=aarch64-linux-gnu -c a.c -o arm.o; clang-19 --target=x86_64-linux-gnu -c a.c -o x86.o
    ld.lld-19 -shared x86.o -o libtorch.so; cp libtorch.so libopencv_core.so.4.2)");
  for (std::string linker : {"aarch64-linux-gnu-ld.bfd", "aarch64-linux-gnu-ld.gold", "ld.lld-19"}) {
    expect_cause(linker + " arm.o libtorch.so", "libtorch-wrong-architecture", "libtorch.so");
    expect_cause(linker + " arm.o -L. -ltorch", "libtorch-wrong-architecture", "libtorch.so");
    expect_cause(linker + " arm.o libopencv_core.so.4.2", "host-library-in-cross-link", "libopencv_core");
  }
}

TEST_F(Explain, AFailedStepShowsItsFirstErrorItsCauseAndItsLog) {
  ToolResult result = tool({"build", "cortex-a53", "--from", "source", "--without", "torch,opencv", "--with", "zlib",
                            "-D", "zlib:CMAKE_SHARED_LINKER_FLAGS=-fopenmp"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, testing::ContainsRegex("\n    > [^\n]*ld[^\n]* -lomp"));
  EXPECT_THAT(result.err, HasSubstr("\n  openmp-unavailable: "));
  EXPECT_THAT(result.err, testing::ContainsRegex("\n  log: /.*build.log\n"));
}

TEST_F(Explain, AUsersOwnErrorIsShownWithoutADiagnosis) {
  write("a.c", "int unused(int x) { int y; return x; }\nint main(void) { return missing; }\n");
  ProcessResult process = shell("gcc -Wall -c a.c 2>&1 | " + program + " explain -");
  EXPECT_EQ(process.status, 1);
  EXPECT_THAT(process.output, testing::StartsWith("no known cause\nfirst error, at line "));
  EXPECT_THAT(process.output, HasSubstr("> a.c:2:25: error: "));
}

TEST_F(Explain, PrintsTheLineTheCauseTheFixAndTheCommand) {
  write("log", "one\n\xE9: Compatibility with CMake < 3.5 has been removed\n");
  Json first = Json::parse(tool({"explain", "log", "--json"}).out)["diagnoses"][0];
  EXPECT_EQ(first["line"], "\uFFFD: Compatibility with CMake < 3.5 has been removed");
  EXPECT_EQ(first["line_number"], 2);
  EXPECT_THAT(first["fix"].get<std::string>(), HasSubstr("CMAKE_POLICY_VERSION_MINIMUM=3.5"));
  std::string text = tool({"explain", "log"}).out;
  EXPECT_THAT(text, HasSubstr("  line 2: "));
  for (const char* key : {"id", "cause", "fix", "command"}) EXPECT_THAT(text, HasSubstr(first[key].get<std::string>()));
}

TEST_F(Explain, TheFirstErrorIsAddedOnlyIfItIsAnEarlierMessage) {
  std::string thrown =
      "terminate called after throwing an instance of 'c10::Error'\n  what():  Expected Tensor but got Tuple\n";
  write("log", thrown);
  EXPECT_THAT(tool({"explain", "log"}).out, Not(HasSubstr("first error")));
  write("log", "error: no camera\n$ ./detect\n" + thrown);
  EXPECT_THAT(tool({"explain", "log"}).out, HasSubstr("first error, at line 1"));
}

TEST_F(Explain, AGuessSaysPossibly) {
  write("log", "Unknown type name 'NoneType'\n");
  EXPECT_THAT(tool({"explain", "log"}).out, testing::StartsWith("possibly model-format-too-new: "));
  EXPECT_EQ(Json::parse(tool({"explain", "log", "--json"}).out)["diagnoses"][0]["certain"], false);
}

TEST_F(Explain, ALogSavedByPowerShell) {
  write("plain", "a.cpp\r\na.cpp:3:1: error: ‘uint8_t’ does not name a type\r\n");
  prepare("iconv -f UTF-8 -t UTF-16 plain > log");
  Json first = Json::parse(tool({"explain", "log", "--json"}).out)["diagnoses"][0];
  EXPECT_EQ(first["id"], "missing-cstdint");
  EXPECT_EQ(first["line_number"], 2);
}

TEST_F(Explain, AnEmptyLogIsNoFailureAndWhatIsNoLogIsBadInput) {
  prepare("touch empty; echo 'Illegal instruction' | gzip > log.gz");
  ToolResult empty = tool({"explain", "empty", "--json"});
  EXPECT_EQ(empty.status, 1);
  EXPECT_EQ(Json::parse(empty.out), Json::parse(R"({"diagnoses": [], "first_error": null})"));
  const StringMap complaints = {
      {"absent", "No such file"}, {".", "Is a directory"}, {"log.gz", "unpack it"}, {program_path(), "not a log"}};
  for (const auto& [path, complaint] : complaints) {
    ToolResult result = tool({"explain", path});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(complaint));
  }
}

TEST_F(Explain, OneEndlessLineIsReadInLittleMemory) {
  ProcessResult process =
      shell("(head -c 120M /dev/zero | tr '\\0' ' '; echo 'virtual memory exhausted') | " + program + " explain -");
  EXPECT_THAT(process.output, HasSubstr("  line 1: virtual memory exhausted\n"));
  EXPECT_LT(process.peak_mb, 100);
}

}  // namespace
}  // namespace crosstorch
