// The real recipes and the real pip, on small wheels in an index on disk. A small board's root is the base.
#include "binary/elf.hpp"
#include "fetch/wheel_metadata.hpp"
#include "os/hash.hpp"
#include "os/tree.hpp"
#include "support/tool.hpp"
#include "toolchain/toolchain.hpp"

namespace crosstorch {
namespace {

using testing::AllOf;
using testing::UnorderedElementsAre;

constexpr const char* kLibdir = "usr/lib/aarch64-linux-gnu";

void must(const Command& command) {
  ProcessResult process = capture(command);
  if (!process.ok()) throw failure(process.output);
}

class Wheels : public testing::Test {
 protected:
  Wheels() {
    for (std::string name : {"cuda", "torch", "torchvision"}) {
      copy_tree(checkout_path() / "data/recipes" / name, tool.path("data/recipes/" + name));
      fs::path file = tool.path("data/recipes/" + name + "/wheel.toml");
      write_file(file, replace_all(replace_all(read_file(file), R"(["zlib"])", "[]"), R"(pythons = ["3.10",)",
                                   R"(pythons = ["3.10"] #)"));
      write_file(file, replace_all(read_file(file), R"(["openblas"])", "[]"));
    }
    library(tool.path("board/lib/libc.so.6"), {}, "GNU C Library stable release version 2.28.");
    for (const char* path : {"usr/lib/Scrt1.o", "usr/include/stdio.h", "usr/include/c++/8/string",
                             "usr/lib/gcc/aarch64-linux-gnu/8/crtbeginS.o"})
      write_file(tool.path("board") / path, "");
    write_file(tool.path("server.toml"),
               replace_all(read_file(checkout_path() / "data/targets/raspberry-pi-5.toml"), "no_cuda", "#"));
    write_file(tool.path("crosstorch.toml"),
               "target = 'server.toml'\noutput = 'sdk'\nfrom = 'wheel'\nwithout = 'opencv'\nsysroot = 'board'\nverify "
               "= false\n");
    tool.environment.insert({{"CROSSTORCH_DATA", tool.path("data")},
                             {"PIP_CONFIG_FILE", "/dev/null"},
                             {"PIP_INDEX_URL", "file://" + tool.path("index").string()}});
    tool.environment["CROSSTORCH_CACHE"] = tool.path("cache");
  }

  void library(const fs::path& file, const Strings& flags, const std::string& text = "") const {
    write_file(tool.path("library.c"), fmt::format("const char text[] = \"{}\";\n", text));
    fs::create_directories(file.parent_path());
    Command command{{clang, "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-shared", "-nostdlib",
                     tool.path("library.c"), "-o", file, "-Wl,-soname," + file.filename().string()}};
    append(command.arguments, flags);
    must(command);
  }

  // Packs the folder tree/PROJECT with more files, and lists it in the index.
  fs::path publish(const std::string& project, const std::string& version, StringMap files,
                   const std::string& metadata = "") const {
    TemporaryFolder folder;
    if (fs::exists(tool.path("tree") / project)) copy_tree(tool.path("tree") / project, folder.path());
    std::string stem = fmt::format("{}-{}", replace_all(project, "-", "_"), version);
    std::string info = stem + ".dist-info/";
    files[info + "METADATA"] =
        fmt::format("Metadata-Version: 2.1\nName: {}\nVersion: {}\n{}", project, version, metadata);
    files[info + "WHEEL"] = "Wheel-Version: 1.0\n";
    files[info + "LICENSE"] = "The licence of " + project;
    for (const auto& [path, content] : files) write_file(folder.path() / path, content);
    write_file(folder.path() / info / "RECORD", join(list_tree(folder.path()), ",,\n") + ",,\n");
    std::string name = stem + "-cp310-cp310-manylinux_2_28_aarch64.whl";
    fs::path wheel = tool.path("index") / project / name;
    fs::create_directories(wheel.parent_path());
    append_file(wheel.parent_path() / "index.html", fmt::format("<a href=\"{0}\">{0}</a>\n", name));
    Command zip{{"cmake", "-E", "tar", "cf", wheel, "--format=zip"}, clean_environment(), folder.path()};
    append(zip.arguments, list_folder(folder.path()));
    must(zip);
    return wheel;
  }

  fs::path publish_torch(const std::string& version, StringMap files = {}, const std::string& cmake = "",
                         const std::string& metadata = "") const {
    fs::path lib = tool.path("tree/torch/torch/lib");
    if (!fs::exists(lib)) {
      library(lib / "../../torch.libs/libblas-1234.so", {});
      library(lib / "libtorch_cpu.so", {lib / "../../torch.libs/libblas-1234.so"});
      for (const char* name : {"libc10.so", "libtorch.so", "libtorch_python.so"}) library(lib / name, {});
    }
    files.insert({{"torch/__init__.py", ""},
                  {"torch/include/ATen/ATen.h", version},
                  {"torch/share/cmake/Torch/TorchConfig.cmake", cmake + "find_package_handle_standard_args(Torch )"}});
    return publish("torch", version, files, metadata);
  }

  void publish_vision(const std::string& version, const std::string& requirement) const {
    library(tool.path("tree/torchvision/torchvision/_C.so"),
            {tool.path("tree/torch/torch/lib/libtorch_python.so"), "-Wl,-rpath,/home/builder/lib"});
    publish("torchvision", version, {}, "Requires-Dist: " + requirement + "\n");
  }

  Strings packages() const {
    Strings found;
    for (const auto& each : load_manifest(tool.path("sdk")).packages)
      found.push_back(fmt::format("{} {} {}", each.name, each.version, each.provider));
    return found;
  }

  Tool tool;
  fs::path clang = HostTools::find({}).clang;
};

// Each function returns a number that tells which library's definition ran.
TEST_F(Wheels, ABlasInsideTheWheelAndTheSystemsDoNotMixInEitherLinkOrder) {
  auto compile = [&](const fs::path& file, const std::string& code, Strings flags) {
    write_file(tool.path("code.c"), code);
    fs::create_directories(file.parent_path());
    append(flags, {"-shared", "-fPIC", "-nostdlib", "-Wl,-soname," + file.filename().string()});
    compile_for_sdk(small_sdk(), tool.path("code.c"), file, flags);
  };
  fs::path lib = tool.path("tree/torch/torch/lib");
  compile(lib / "libopenblas-1234.so", "int kernel() { return 1; } int sbgemm_() { return kernel(); }", {});
  compile(lib / "libtorch_cpu.so",
          "int zdotc_() { return 1; } int sbgemm_(); int dot() { return zdotc_(); } int gemm() { return sbgemm_(); }",
          {lib / "libopenblas-1234.so"});
  for (const char* name : {"libc10.so", "libtorch.so"}) library(lib / name, {});
  publish_torch("2.9.0");
  ASSERT_EQ(tool({"build", "--without", "torchvision"}).status, 0);
  fs::path libdir = tool.path("sdk/sysroot") / kLibdir;
  fs::remove(libdir / "libc.so.6");  // The board's is a stand-in, so the program runs with another SDK's.
  compile(libdir / "libblas.so", "int kernel() { return 2; } int zdotc_() { return kernel(); }", {});
  write_file(tool.path("main.c"), R"(#include <stdio.h>
      int dot(), gemm(), zdotc_();
      int main() { printf("%d %d %d", dot(), gemm(), zdotc_()); })");
  for (const Strings& order : {Strings{"-lblas", "-ltorch_cpu"}, Strings{"-ltorch_cpu", "-lblas"}}) {
    compile_for_sdk(small_sdk(), tool.path("main.c"), tool.path("main"),
                    {"-L", libdir, "-Wl,--as-needed", order[0], order[1]});
    ToolResult result =
        tool.script(R"(qemu-aarch64 -L "$1/sysroot" -E LD_LIBRARY_PATH="$2" main)", {small_sdk(), libdir});
    EXPECT_EQ(result.out, "1 1 2\n") << order[0] << result.err;
  }
}

TEST_F(Wheels, LeaveTheNameOfProtobufsCmakeTargetToTheSystem) {
  publish_torch("2.9.0", {{"torch/share/cmake/Caffe2/Caffe2Config.cmake",
                           "add_library(dummy INTERFACE)\n    add_library(protobuf::libprotobuf ALIAS dummy)\n"},
                          {"torch/share/cmake/Caffe2/Caffe2Targets.cmake", "set(needs protobuf::libprotobuf)\n"}});
  ASSERT_EQ(tool({"build", "--without", "torchvision"}).status, 0);
  for (const char* name : {"Caffe2Config.cmake", "Caffe2Targets.cmake"})
    EXPECT_THAT(read_file(tool.path("sdk/sysroot/usr/share/cmake/Caffe2") / name), Not(HasSubstr("protobuf::")));
}

TEST_F(Wheels, TheNewestCpuBuildAndItsPartnerBecomeAnSdkWithoutPython) {
  publish_torch("2.9.1");
  publish_torch("3.1.0+cpu");
  publish_torch("3.1.0+cu130");
  publish_torch("3.2.0");
  publish_vision("0.40.0", "torch (==3.1.0)");
  publish_vision("0.41.0", "torch>=3.2");
  ToolResult result = tool({"build"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, Not(HasSubstr("torch 3.2.0")));
  EXPECT_THAT(packages(), ElementsAre("torch 3.1.0 wheel", "torchvision 0.40.0 wheel"));
  fs::path root = tool.path("sdk/sysroot");
  EXPECT_EQ(read_file(root / "usr/include/ATen/ATen.h"), "3.1.0+cpu");
  EXPECT_THAT(list_folder(root / kLibdir),
              UnorderedElementsAre("Scrt1.o", "cmake", "libc.so.6", "libblas-1234.so", "libc10.so", "libtorch.so",
                                   "libtorch_cpu.so", "libtorchvision.so"));
  EXPECT_THAT(glob_tree(root, {"**/*.py"}), IsEmpty());
  ElfFile vision = read_elf(root / kLibdir / "libtorchvision.so").value();
  EXPECT_THAT(vision.needed, ElementsAre("libtorch.so"));
  EXPECT_THAT(vision.run_paths, ElementsAre("$ORIGIN"));
  EXPECT_THAT(read_file(root / kLibdir / "cmake/TorchVision/TorchVisionConfigVersion.cmake"),
              HasSubstr("VERSION 0.40.0)"));
  EXPECT_EQ(read_file(tool.path("sdk/licenses/torch/LICENSE")), "The licence of torch");
  EXPECT_THAT(read_file(tool.path("sdk/toolchain.cmake")), Not(HasSubstr("CXX11_ABI")));
  EXPECT_EQ(load_manifest(tool.path("sdk")).glibc, "2.28");
}

TEST_F(Wheels, TheLockPinsTheFileAndItsStringAbi) {
  fs::path wheel = publish_torch("2.9.0", {}, "-D_GLIBCXX_USE_CXX11_ABI=0\n");
  auto build = [&](const std::string& flag) { return tool({"build", "--torch=2.9", "--without=torchvision", flag}); };
  EXPECT_THAT(build("--offline").err, HasSubstr("--offline forbids asking"));
  ASSERT_EQ(build("--json").status, 0);
  std::string lock = read_file(tool.path("crosstorch.lock"));
  EXPECT_THAT(lock, AllOf(HasSubstr(wheel.filename()), HasSubstr(sha256_of_file(wheel)),
                          HasSubstr(fmt::format("\"size\": {},", fs::file_size(wheel)))));

  publish_torch("2.9.1");
  for (const char* gone : {"cache", "sdk"}) fs::remove_all(tool.path(gone));
  EXPECT_THAT(build("--offline").err, HasSubstr("--offline forbids fetching"));
  ASSERT_EQ(build("--locked").status, 0);
  EXPECT_THAT(packages(), ElementsAre("torch 2.9.0 wheel"));
  EXPECT_THAT(read_file(tool.path("sdk/toolchain.cmake")), HasSubstr("-D_GLIBCXX_USE_CXX11_ABI=0"));
  EXPECT_THAT(tool({"build", "--torch=2.8", "--locked"}).err, HasSubstr("does not pin wheel/aarch64-linux-gnu/torch"));

  publish_torch("2.9.0", {{"torch/changed", ""}});
  fs::remove_all(tool.path("cache/layers"));
  EXPECT_EQ(build("--offline").status, 0);
  fs::remove_all(tool.path("cache"));
  EXPECT_THAT(build("--locked").err, AllOf(HasSubstr("Expected sha256"), HasSubstr(sha256_of_file(wheel))));

  write_file(tool.path("crosstorch.lock"), replace_all(lock, "\"2.9.0\"", R"("2.9.0\n--no-index")"));
  EXPECT_THAT(build("--locked").err, HasSubstr("of the wheel 'torch' is malformed"));
}

TEST_F(Wheels, AGpuBuildThatIsTooOldToBeCutIsRefusedByItsContent) {
  publish_torch("2.8.0");
  publish_torch("2.5.0", {{"torch/lib/libtorch_cuda.so", ""}});
  ToolResult result = tool({"build", "--torch=2.5"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, AllOf(HasSubstr("built for a GPU: 2.5.0\n    it has: 2.8.0\n"), HasSubstr("PIP_INDEX_URL")));
}

TEST_F(Wheels, LatestTakesTheCpuPartOfANewerGpuWheelAndTheLockPinsIt) {
  publish_torch("2.9.0");
  fs::path lib = tool.path("tree/torch/torch/lib");
  library(lib / "libtorch_cuda.so", {});
  library(lib / "libtorch.so", {lib / "libtorch_cpu.so", lib / "libtorch_cuda.so"});
  publish_torch("2.40.0", {}, "", "Requires-Dist: nvidia-cudnn\n");
  ToolResult result = tool({"build", "--torch=latest", "--without=torchvision"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(packages(), ElementsAre("torch 2.40.0 wheel"));
  EXPECT_THAT(glob_tree(tool.path("sdk/sysroot") / kLibdir, {"*cu*"}), IsEmpty());
  EXPECT_THAT(read_elf(tool.path("sdk/sysroot") / kLibdir / "libtorch.so")->needed, ElementsAre("libtorch_cpu.so"));

  publish_torch("2.41.0");
  for (const char* gone : {"cache", "sdk"}) fs::remove_all(tool.path(gone));
  ASSERT_EQ(tool({"build", "--torch=latest", "--without=torchvision", "--locked"}).status, 0);
  EXPECT_THAT(packages(), ElementsAre("torch 2.40.0 wheel"));
  EXPECT_THAT(glob_tree(tool.path("sdk/sysroot") / kLibdir, {"*cu*"}), IsEmpty());
}

TEST_F(Wheels, AReleaseOlderThanTheRecipeAllowsIsNeverDownloaded) {
  publish_torch("1.7.1");
  library(tool.path("tree/torch/torch/lib/libtorch_cuda.so"), {});
  publish_torch("2.40.0");
  ToolResult result = tool({"build", "--without=torchvision"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, Not(HasSubstr("1.7.1")));
  EXPECT_THAT(packages(), ElementsAre("torch 2.40.0 wheel"));
}

TEST_F(Wheels, ADryRunAsksTheIndexAndDownloadsNothing) {
  publish_torch("2.9.1");
  fs::create_directory(tool.path("cache"));
  ToolResult result = tool({"build", "--torch=9.99", "--without=torchvision", "--dry-run"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("it has: 2.9.1"));
  result = tool({"build", "--torch=2.9", "--without=torchvision", "--dry-run"});
  EXPECT_THAT(result.out, AllOf(HasSubstr("2.9.1"), HasSubstr("to download: 1 MB"))) << result.err;
  EXPECT_THAT(list_folder(tool.path("cache/downloads")), IsEmpty());
  EXPECT_FALSE(present(tool.path("crosstorch.lock")));
  EXPECT_THAT(tool({"build", "--torch=9.99", "--dry-run", "--offline"}).out, HasSubstr("unchecked: "));
}

class GpuWheels : public Wheels {
 protected:
  GpuWheels() {
    publish_torch("2.10.0");
    publish_gpu_torch("2.11.0", "code=sm_61;code=sm_80");
    publish_gpu_torch("2.12.0", "code=sm_80;code=sm_90");
    library(tool.path("tree/nvidia-cuda-runtime/nvidia/cu13/lib/libcudart.so.13"), {});
    publish("nvidia-cuda-runtime", "13.0.9", {{"nvidia/cu13/include/cuda.h", ""}});
    library(tool.path("tree/nvidia-cudnn/nvidia/cudnn/lib/libcudnn.so.9"), {});
    publish("nvidia-cudnn", "9.1", {}, "Requires-Dist: nvidia-cuda-runtime\n");
    publish("nvidia-cuda-cccl", "13.0.2", {});
    for (const char* version : {"13.0.5", "13.1.0"})
      publish("nvidia-cuda-crt", version, {{"nvidia/cu13/include/crt/host.h", version}});
  }

  void publish_gpu_torch(const std::string& version, const std::string& flags) const {
    publish_torch(version,
                  {{"torch/lib/libtorch_cuda.so", ""},
                   {"torch/include/ATen/cuda/CUDAConfig.h", flags},
                   {"torch/share/cmake/Caffe2/Caffe2Targets-release.cmake", "${_IMPORT_PREFIX}/lib/libc10.so"}},
                  "", "Requires-Dist: triton\nRequires-Dist: nvidia-cudnn==9.1; platform_machine == 'aarch64'\n");
  }

  ToolResult build(Strings flags) const {
    flags.insert(flags.begin(), {"build", "--without=torchvision"});
    return tool(flags);
  }
};

TEST_F(GpuWheels, BringWhatTheyRequireAndTheLockPinsAllOfIt) {
  ToolResult result = build({"--with=cuda"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(packages(), ElementsAre("torch 2.12.0 wheel", "cuda 13.0.9 wheel"));
  fs::path root = tool.path("sdk/sysroot");
  EXPECT_THAT(glob_tree(root / kLibdir, {"*cu*"}),
              UnorderedElementsAre("libcudart.so.13", "libcudnn.so.9", "libtorch_cuda.so"));
  EXPECT_EQ(read_file(tool.path("sdk/licenses/cuda/nvidia-cudnn/LICENSE")), "The licence of nvidia-cudnn");
  EXPECT_THAT(read_file(tool.path("sdk/sbom.json")), HasSubstr("pkg:pypi/nvidia-cuda-crt@13.0.5"));
  EXPECT_THAT(load_manifest(tool.path("sdk")).from_device, testing::Contains("libcuda.so.1"));

  publish("nvidia-cuda-crt", "13.0.6", {{"nvidia/cu13/include/crt/host.h", "13.0.6"}});
  for (const char* gone : {"cache", "sdk"}) fs::remove_all(tool.path(gone));
  ASSERT_EQ(build({"--with=cuda", "--locked"}).status, 0);
  EXPECT_EQ(read_file(root / "usr/include/crt/host.h"), "13.0.5");

  ASSERT_EQ(build({}).status, 0);
  EXPECT_THAT(packages(), ElementsAre("torch 2.10.0 wheel"));
  EXPECT_THAT(glob_tree(root / kLibdir, {"*cu*"}), IsEmpty());
}

TEST_F(GpuWheels, MustHaveCodeForEachArchitecture) {
  ToolResult result = build({"--with=cuda", "--cuda-arch=6.1,8.6"});
  EXPECT_THAT(result.err, HasSubstr("passing over torch 2.12.0: without code for compute capability 6.1"));
  EXPECT_THAT(packages(), testing::Contains("torch 2.11.0 wheel"));
  result = build({"--with=cuda", "--cuda-arch=7.5"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, AllOf(HasSubstr("built for the CPU alone: 2.10.0"), HasSubstr("7.5: 2.12.0, 2.11.0")));
}

class WheelFiles : public Wheels {
 protected:
  // A wheel for a board's GPU, as its maker builds one. It loads a library of the board's system and one of its CUDA.
  std::string board_wheel(const std::string& flags, const std::string& cuda = "12.6") const {
    fs::path toolkit = tool.path("board/usr/local/cuda-12.6/targets/aarch64-linux");
    make_link(tool.path("board/usr/local/cuda"), "/etc/alternatives/cuda");
    for (const char* name :
         {"cublas_v2", "cufft", "curand", "cusolverDn", "cusparse", "nvml", "nvrtc", "nvtx3/nvToolsExt"})
      write_file(toolkit / fmt::format("include/{}.h", name), "");
    write_file(toolkit / "include/cuda.h", "#define CUDA_VERSION 12060\n");
    library(toolkit / "lib/libcudart.so.12", {});
    fs::path system = tool.path("board") / kLibdir;
    for (const char* name : {"libcuda.so.1", "libnuma.so.1", "libunused.so.1"}) library(system / name, {});
    library(system / "libcudnn.so.9", {system / "libnuma.so.1", system / "libcuda.so.1"});
    publish_torch("2.0.0");
    library(tool.path("tree/torch/torch/lib/libtorch_cuda.so"),
            {system / "libcudnn.so.9", toolkit / "lib/libcudart.so.12"});
    fs::path wheel =
        publish_torch("2.5.0a0+872d.nv24.08",
                      {{"torch/include/ATen/cuda/CUDAConfig.h", flags},
                       {"torch/version.py", fmt::format("cuda: Optional[str] = '{}'\n", cuda)},
                       {"torch/share/cmake/Caffe2/Caffe2Targets-release.cmake", "${_IMPORT_PREFIX}/lib/libc10.so"}});
    return keep(wheel, "linux_aarch64");
  }

  // Moves the wheel out of the index, under another tag.
  std::string keep(const fs::path& wheel, const std::string& tag) const {
    std::string name = replace_all(wheel.filename().native(), "manylinux_2_28_aarch64", tag);
    move_entry(wheel, tool.path(name));
    fs::remove_all(tool.path("index"));
    return name;
  }

  ToolResult build(const std::string& wheel, Strings flags = {}) const {
    flags.insert(flags.begin(), {"build", "orin", "--without=torchvision", "--from=torch=" + wheel});
    return tool(flags);
  }
};

TEST_F(WheelFiles, NeedNoIndexAndTheLockPinsTheirContent) {
  std::string wheel = keep(publish_torch("2.9.1"), "manylinux_2_28_aarch64");
  EXPECT_THAT(build(wheel, {"--dry-run"}).out, HasSubstr("2.9.1"));
  ToolResult result = build(wheel, {"--offline"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(packages(), ElementsAre("torch 2.9.1 wheel"));
  fs::remove_all(tool.path("cache"));
  EXPECT_EQ(build(wheel, {"--locked"}).status, 0);
  keep(publish_torch("2.9.1", {{"torch/changed", ""}}), "manylinux_2_28_aarch64");
  EXPECT_THAT(build(wheel, {"--locked"}).err, HasSubstr("does not pin"));
  EXPECT_THAT(build(wheel, {"--torch=2.8"}).err, HasSubstr("--from names torch 2.9.1, and --torch asks for 2.8"));
}

TEST_F(WheelFiles, ThatDoNotFitAreRefusedByName) {
  auto error = [&](const std::string& name) {
    write_file(tool.path(name), "not an archive");
    ToolResult result = build(name);
    EXPECT_NE(result.status, 0);
    return result.err;
  };
  EXPECT_THAT(build("absent.whl").err, HasSubstr("absent.whl, which is not a file"));
  EXPECT_THAT(error("torch.whl"), HasSubstr("does not have a wheel's name"));
  EXPECT_THAT(error("numpy-2.0-cp310-cp310-linux_aarch64.whl"), HasSubstr("is a wheel of numpy, not of torch"));
  EXPECT_THAT(error("torch-2.9.1-cp310-cp310-linux_x86_64.whl"), HasSubstr("is for linux_x86_64, and jetson-orin is"));
  EXPECT_THAT(error("torch-2.9.1-cp310-none-macosx_11_0_arm64.whl"), HasSubstr("is for macosx_11_0_arm64"));
  EXPECT_THAT(error("torch-2.9.1-cp310-cp310-manylinux_2_34_aarch64.whl"),
              HasSubstr("needs glibc 2.34, and the board's root has 2.28"));
  EXPECT_THAT(error("torch-2.9.1-cp310-cp310-linux_aarch64.whl"),
              HasSubstr("torch-2.9.1-cp310-cp310-linux_aarch64.whl"));
}

TEST_F(WheelFiles, ForABoardGetItsCudaAndTheLibrariesThatTheyLoad) {
  std::string wheel = board_wheel("code=sm_87");
  ToolResult result = build(wheel, {"--with=cuda"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(packages(), ElementsAre("torch 2.5.0 wheel", "cuda 12.6 toolkit"));
  EXPECT_THAT(glob_tree(tool.path("sdk/sysroot") / kLibdir, {"libcu*", "libnuma*", "libunused*"}),
              ElementsAre("libcudart.so.12", "libcudnn.so.9", "libnuma.so.1"));
  EXPECT_THAT(build(wheel).err, AllOf(HasSubstr("it is built for a GPU"), HasSubstr("add --with cuda")));
}

TEST_F(WheelFiles, MustSuitTheBoardsGpuAndItsCuda) {
  EXPECT_THAT(build(board_wheel("code=sm_80;code=compute_80"), {"--with=cuda"}).err,
              HasSubstr("it is without code for compute capability 8.7"));
  EXPECT_THAT(build(board_wheel("code=sm_80", "13.2"), {"--with=cuda"}).err,
              HasSubstr("built for CUDA 13.2, while the board's root has CUDA 12"));
}

TEST(WheelMetadata, GivesTheRequirementsOfOneArchitectureWithoutTheirMarkers) {
  std::string metadata =
      "Requires-Dist: nvidia_a (==1.0) ; platform_machine == 'x86_64'\r\n"
      "Requires-Dist: nvidia-b==2; platform_machine == 'aarch64'\nRequires-Dist: nvidia-c; extra == 'all'\n"
      "Requires-Dist: nvidia-d @ file:///elsewhere\nRequires-Dist: kit[x,y]==13.0\nRequires-Dist: numpy\n";
  EXPECT_THAT(requirements_in(metadata, {"nvidia-*", "kit"}, "x86_64"),
              ElementsAre("nvidia_a(==1.0)", "kit[x,y]==13.0"));
}

TEST(GpuCode, ServesLaterGpusOfItsGenerationAndAsPtxAllLaterOnes) {
  for (const char* served : {"8.0", "8.9", "9.0", "10.3", "12.0", "13.1"})
    EXPECT_TRUE(gpu_code_serves("code=sm_80;code=sm_90a;code=sm_100;code=compute_120", served)) << served;
  for (const char* unserved : {"1.0", "7.5", "9.1", "11.0"})
    EXPECT_FALSE(gpu_code_serves("code=sm_80;code=sm_90a;code=sm_100;code=compute_120", unserved)) << unserved;
}

TEST(GpuCode, OfAJetsonIsItsOwnUntilCuda13Point2) {
  ExactCodeRule jetsons{{"8.7"}, "<13.2"};
  EXPECT_FALSE(gpu_code_serves("code=sm_80", "8.7", jetsons, "13.0"));
  EXPECT_FALSE(gpu_code_serves("code=sm_80", "8.7", jetsons, ""));
  EXPECT_TRUE(gpu_code_serves("code=sm_80", "8.7", jetsons, "13.2"));
  EXPECT_TRUE(gpu_code_serves("code=sm_87", "8.7", jetsons, "12.6"));
  EXPECT_FALSE(gpu_code_serves("code=sm_87", "8.9", jetsons, "13.2"));
}

TEST(WheelMetadata, ItsRequirementsDecideThePairing) {
  auto accepts = [](const std::string& requirement) {
    return metadata_accepts("Requires-Dist: torchdata (==9)\r\nRequires-Dist: " + requirement + "\r\n", "torch",
                            "2.9.1");
  };
  for (const char* fits : {"torch", "torch (==2.9.1)", "torch==2.9.1+cpu", "torch (>=2.8, <3)", "torch==2.9.*",
                           "torch~=2.9.0", "torch!=2.8.*; os_name == 'posix'"})
    EXPECT_TRUE(accepts(fits)) << fits;
  for (const char* misfits : {"torch (==2.9.0)", "torch>=2.10", "torch~=2.8.0", "torch!=2.9.1"})
    EXPECT_FALSE(accepts(misfits)) << misfits;
}

}  // namespace
}  // namespace crosstorch
