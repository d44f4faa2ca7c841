// The archives have the layout, and the other files the first bytes, of those that PyTorch 2.6 writes.
#include "model/model.hpp"

#include "doctor/model_files.hpp"
#include "doctor/support.hpp"
#include "os/tree.hpp"

namespace crosstorch::doctor {
namespace {

using namespace std::string_literals;

std::string counted(const std::string& text) { return static_cast<char>(text.size()) + "\0\0\0"s + text; }

std::string lite(char version, const std::string& code) {
  return torchscript(code, {{"m/bytecode.pkl", "\x80\x02K"s + version + "X" + counted("__torch__.M.forward")}});
}

class DoctorModel : public testing::Test {
 protected:
  DoctorResult on(const std::string& bytes, const fs::path& sdk = {}) const {
    write_file(tool.path("model.pt"), bytes);
    return run_doctor(tool, sdk.empty() ? Strings{"model.pt"} : Strings{"model.pt", "--sdk", sdk});
  }

  Tool tool;
};

TEST_F(DoctorModel, NamesWhatIsNotTorchScript) {
  StringMap files = {
      {"checkpoint from torch.save", zip_of({{"a/data.pkl", ""}, {"a/data/0", ""}, {"a/version", "3\n"}})},
      {"pickled module", zip_of({{"a/data.pkl", "\x80\x02_parameters..._modules"}})},
      {"already compiled", zip_of({{"a/archive_format", "pt2"}, {"a/data/aotinductor/model/x.so", ""}})},
      {"legacy pickle", "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19."},
      {"Python pickle", "\x80\x04\x95\x0a"},
      {"safetensors", "\x00\x01\0\0\0\0\0\0{\"0.bias\":"s},
      {"safetensors checkpoint", "\x80\x02\0\0\0\0\0\0{\"0.bias\":"s},
      {"ONNX", "\x08\x08\x12\x07pytorch"},
      {"torch.package", zip_of({{"p/data.pkl", ""}, {"p/.data/extern_modules", ""}})},
      {"torch.export", zip_of({{"serialized_exported_program.json", "{}"}, {"version", "8.2"}})}};
  for (const auto& [summary, bytes] : files) {
    DoctorResult result = on(bytes);
    EXPECT_THAT(result.ids, ElementsAre("model-not-torchscript")) << summary;
    EXPECT_THAT(result.out, AllOf(HasSubstr(summary), HasSubstr("torch.export.save"), Not(HasSubstr("torch.jit"))));
  }
  EXPECT_THAT(on("version https://git-lfs.example/spec/v1\n").ids, ElementsAre("file-not-downloaded"));
  EXPECT_THAT(on(zip_of({{"libtorch/build-version", ""}})).err, HasSubstr("a zip archive, but not a model"));
}

TEST_F(DoctorModel, NeverExecutesAPickle) {
  std::string pickle = "\x80\x02"s + "cos\nmkdir\n(V" + tool.path("ran").string() + "\ntR.";
  for (const auto& bytes : {pickle, zip_of({{"a/data.pkl", pickle}}),
                            torchscript("", {{"m/data.pkl", pickle}, {"m/bytecode.pkl", pickle}})}) {
    EXPECT_EQ(on(bytes).status, 1);
    EXPECT_FALSE(present(tool.path("ran")));
  }
}

TEST_F(DoctorModel, FindsCallsButNotStringsCommentsOrModules) {
  auto model = parse_model(torchscript(R"(
    _0 = torch.add(torch.relu_(x), ops.prim.dtype(x))  # torch.comment(x)
    ops.prim.RaiseException("use \"torch.text(x)\" # \'", ops.mine.twice(x))
    _1 = __torch__.torch.nn.functional.relu(self.ops.conv.forward(x), torch.autograd.grad([x], [y]))
  )"));
  EXPECT_THAT(model.operators, ElementsAre("aten::add", "aten::grad", "aten::relu_", "mine::twice",
                                           "prim::RaiseException", "prim::dtype"));
}

TEST_F(DoctorModel, TellsLiteFromFullAndReadsTheVersions) {
  EXPECT_THAT(on(torchscript("", {{"m/.data/version", "10\n"}})).out,
              AllOf(HasSubstr("a full TorchScript"), HasSubstr("format version: 10"), HasSubstr("nothing wrong")));
  EXPECT_THAT(on(lite(8, "")).out, AllOf(HasSubstr("a lite TorchScript"), HasSubstr("bytecode version: 8")));
  EXPECT_THAT(on(lite(3, "")).ids, ElementsAre("model-format-too-old"));
  EXPECT_THAT(on(torchscript("", {{"m/version", "11"}})).ids, ElementsAre("model-format-too-new"));

  std::string bytecode = "\x80\x02(K\x07X" + counted("aten::relu") + "q\x01X" + counted("see aten::add") + "q\x02";
  auto without_code = parse_model(zip_of({{"m/data.pkl", ""}, {"m/version", "3"}, {"m/bytecode.pkl", bytecode}}));
  EXPECT_EQ(without_code.versions.at("Bytecode"), 7);
  EXPECT_THAT(without_code.operators, ElementsAre("aten::relu"));

  auto flat =
      parse_model("\x10\0\0\0PTMF\x06\0\x08\0\x04\0\0\0\x08\0\0\0\x09\0\0\0"s + counted("torchvision::nms") + '\0');
  EXPECT_EQ(flat.format, Model::Format::kFlatbuffer);
  EXPECT_EQ(flat.versions.at("Bytecode"), 9);
  EXPECT_THAT(flat.operators, ElementsAre("torchvision::nms"));
}

TEST_F(DoctorModel, ShowsHowToCallTorchScript) {
  std::string code = R"(class Other(Module):
  def forward(self: __torch__.Other) -> int:
class Net(Module):
  training : bool
  def labels(self: __torch__.Net) -> List[str]:
    return []
  def forward(self: __torch__.Net,
    images: List[Tensor],
    pair: Tuple[Tensor, int],
    mode: str="a, [b") -> Tuple[Dict[str, Tensor], int]:
    return x
class Last(Module):
  def last(self: __torch__.Last) -> int:
)";
  DoctorResult result = on(torchscript(code, {{"m/data.pkl",
                                               "\x80\x02"
                                               "c__torch__\nNet\nq" +
                                                   counted("cuda:0")}}));
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out,
              AllOf(HasSubstr(R"(method forward: (images: List[Tensor], pair: Tuple[Tensor, int], mode: str = "a, [b"))"
                              " -> Tuple[Dict[str, Tensor], int]\n  method labels: () -> List[str]\n  in C++"),
                    HasSubstr("c10::ivalue::Tuple::create(torch::rand({1, 3, 224, 224}), 1)});"),
                    HasSubstr("result.toTupleRef().elements()[0].toGenericDict().begin()->value().toTensor();"),
                    HasSubstr("saved on: cuda")));
}

TEST_F(DoctorModel, ShowsHowToCallAnExportedProgram) {
  DoctorResult result = on(exported_program());
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("saved by: torch 2.9.1\n"), HasSubstr("operators: 1 of aten\n"),
                    HasSubstr("(x: float32 [s0, 3], ids: int64 [s0]) -> (bool [], int) with s0 from 1 to 8\n"),
                    HasSubstr("at::Tensor ids = torch::zeros({1}, torch::kInt64);"),
                    HasSubstr("crosstorch::models::model({x, ids});")));
  EXPECT_THAT(on(zip_of({{"m/models/model.json", R"({"graph_module": []})"}})).ids, ElementsAre("file-damaged"));
  EXPECT_THAT(on(zip_of({{"m/models/model.json", std::string(100000, '[')}})).ids, ElementsAre("file-damaged"));
}

TEST_F(DoctorModel, SaysThatAnExportedProgramNeedsANewerSdk) {
  EXPECT_THAT(on(exported_program(), prebuilt_sdk()).out, HasSubstr("build the SDK with --torch 2.9"));
}

TEST_F(DoctorModel, FindsTheOperatorsOfARealSdk) {
  fs::path sdk = prebuilt_sdk();
  std::string known =
      "torch._convolution(torch.dropout_(torch.append(ops.prim.tolist(ops.quantized.linear_dynamic("
      "ops.prepacked.conv2d_clamp_run(ops.torchvision.nms(ops.image.decode_gif(x))))))))\n";
  DoctorResult fine = on(torchscript(known), sdk);
  EXPECT_THAT(fine.ids, IsEmpty());
  EXPECT_THAT(fine.out, AllOf(HasSubstr("libtorchvision.so: has torchvision::nms"), HasSubstr("limit torch.qnnpack")));

  std::string unknown = "torch.rel(torch.nms(ops.quantized.tanh9(ops.torchvision.relu(ops.vision.nms(ops.mine.relu(";
  DoctorResult lacking = on(lite(10, known + unknown), sdk);
  EXPECT_THAT(lacking.out, AllOf(HasSubstr("lacks aten::nms, aten::rel\n"), HasSubstr("lacks quantized::tanh9\n"),
                                 HasSubstr("lacks torchvision::relu\n"), HasSubstr("lacks mine::relu, vision::nms\n"),
                                 HasSubstr("bytecode version is 10, but the SDK reads 4 to 9")));
}

TEST_F(DoctorModel, GoesByTheFilesOfTheSdkThatItIsGiven) {
  fs::path sdk = tool.path("sdk");
  copy_entry(prebuilt_sdk() / "sdk.json", sdk / "sdk.json");
  write_file(sdk / "sysroot/usr/include/caffe2/serialize/versions.h",
             "constexpr uint64_t kMinSupportedFileFormatVersion = 0x1L;\n"
             "constexpr uint64_t kMaxSupportedFileFormatVersion = 0x5L;\n");
  EXPECT_THAT(on(torchscript(""), sdk).ids, ElementsAre("sdk-cannot-load-models"));

  std::string core = "sdk/sysroot/usr/lib/libtorch_cpu.so";
  link_bare(tool, core, R"(const char* schemas[] = {"relu(Tensor self) -> Tensor", "torchvision::nms"};)");
  EXPECT_THAT(on(lite(8, "torch.relu(x)"), sdk).ids, IsEmpty());
  EXPECT_THAT(on(torchscript("torch.relu(x)", {{"m/version", "6"}}), sdk).ids,
              ElementsAre("model-format-too-new", "model-not-lite"));
  std::string model = lite(8, "ops.torchvision.nms(ops.mine.twice(ops.mine.half(x)))");
  EXPECT_THAT(on(model, sdk).out, AllOf(HasSubstr("--with torchvision"), HasSubstr("lacks mine::half, mine::twice")));
  link_bare(tool, "sdk/sysroot/usr/lib/libmine.so",
            R"(const char* names[] = {"mine", "half", "twice(Tensor x) -> Tensor"};)",
            {"-shared", "-Lsdk/sysroot/usr/lib", "-ltorch_cpu"});
  EXPECT_THAT(on(model, sdk).out, HasSubstr("libmine.so: has mine::half, mine::twice"));
}

TEST_F(DoctorModel, FindsThatAModelIsDamaged) {
  std::string whole = torchscript("torch.relu(x)");
  for (const auto& bytes : {whole.substr(0, 4), whole.substr(0, 300), torchscript("", {{"m/version", "x"}}),
                            torchscript("", {{"m/bytecode.pkl", "\x80"}}), "\xff\xff\xff\xffPTMF"s}) {
    EXPECT_THAT(on(bytes).ids, ElementsAre("file-damaged"));
  }
}

TEST_F(DoctorModel, StopsAtAnEndlessZipDirectory) {
  std::string bytes = zip_of({{"m/data/0", ""}});
  size_t start = bytes.find("PK\1\2");
  size_t end = bytes.find("PK\5\6");
  std::string directory = bytes.substr(start, end - start);
  while (directory.size() <= size_t{64} << 20) directory += directory;
  for (size_t i = 0; i < 4; ++i) bytes[end + 12 + i] = static_cast<char>(directory.size() >> (8 * i));
  bytes.replace(start, end - start, directory);
  EXPECT_THAT(error_of([&] { parse_model(bytes); }), HasSubstr("more than 64 MB of headers"));
}

TEST_F(DoctorModel, StopsAtItsLimitsButNeverInflatesWeights) {
  std::string huge(size_t{65} << 20, ' ');
  EXPECT_THAT(on(torchscript(huge)).err, HasSubstr("more than 64 MB of code"));
  EXPECT_EQ(on(torchscript("", {{"m/data/0", huge}})).status, 0);
  std::string calls;
  for (int i = 0; i <= 5000; ++i) calls += fmt::format("torch.f{}()\n", i);
  EXPECT_THAT(on(torchscript(calls)).err, HasSubstr("more than 5000 operators"));
}

}  // namespace
}  // namespace crosstorch::doctor
