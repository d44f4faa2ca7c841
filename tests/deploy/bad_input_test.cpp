// What deploy refuses before it downloads or compiles anything.
#include "deploy/python.hpp"
#include "doctor/model_files.hpp"
#include "os/tree.hpp"

namespace crosstorch {
namespace {

using testing::AllOf;

class DeployBadInput : public testing::Test {
 protected:
  std::string refusal(const std::string& model, const Strings& more = {}) const {
    write_file(tool.path("model"), model);
    Strings arguments = {"deploy", "model", "raspberry-pi-4", "-o", "ship", "--offline"};
    append(arguments, more);
    ToolResult result = tool(arguments);
    EXPECT_EQ(result.status, 2) << result.err;
    EXPECT_FALSE(present(tool.path("ship")));
    return result.err;
  }

  // Writes an array of zeros, and returns the argument that names it.
  std::string input(const std::string& name, const std::string& type, const std::string& shape, size_t bytes) const {
    std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}\n", type, shape);
    write_file(tool.path(name),
               fmt::format("\x93NUMPY\1{0}{1:c}{0}{2}", '\0', header.size(), header) + std::string(bytes, '\0'));
    return "--input=" + name;
  }

  Tool tool;
};

TEST_F(DeployBadInput, NamesWhatTheFileIsAndHowToGetAModel) {
  std::string whole = exported_program();
  EXPECT_THAT(refusal(zip_of({{"a/data.pkl", "\x80\x02"}})),
              AllOf(HasSubstr("state dict"), HasSubstr("torch.export.save")));
  EXPECT_THAT(refusal(zip_of({{"a/data.pkl", "_parameters _modules"}})),
              AllOf(HasSubstr("a pickled module"), HasSubstr("torch.load")));
  EXPECT_THAT(refusal("version https://git-lfs.example/spec/v1\n"),
              AllOf(HasSubstr("Git LFS pointer"), HasSubstr("git lfs pull")));
  EXPECT_THAT(refusal(whole.substr(0, whole.size() / 2)),
              AllOf(HasSubstr("truncated"), HasSubstr("download it again")));
  EXPECT_THAT(refusal("\x08\x08\x12\x07pytorch"), AllOf(HasSubstr("an ONNX model"), HasSubstr("torch.export.save")));
  EXPECT_THAT(refusal(""), HasSubstr("model is empty"));
  EXPECT_THAT(refusal("text"), HasSubstr("neither a torch.export program nor TorchScript"));
  EXPECT_THAT(tool({"deploy", "absent.pt2", "pi4", "-o", "ship"}).err, HasSubstr("absent.pt2 does not exist"));
}

TEST_F(DeployBadInput, RefusesAModelFromAGpuOrFromANewerTorch) {
  auto from_gpu = AllOf(HasSubstr("saved on the device 'cuda'"), HasSubstr(".cpu()"));
  EXPECT_THAT(refusal(exported_program("2.9.1", "cuda")), from_gpu);
  EXPECT_THAT(refusal(torchscript("", {{"m/data.pkl", std::string("\x80\x02X\6\0\0\0cuda:0", 13)}})), from_gpu);
  Strings arguments = {input("x.npy", "<f4", "2, 3", 24), input("ids.npy", "<i8", "2,", 16), "--torch", "2.9"};
  EXPECT_THAT(
      refusal(exported_program("2.16.0"), arguments),
      AllOf(HasSubstr("saved by torch 2.16.0, and that is newer than the requested 2.9"), HasSubstr("--torch 2.16")));
  EXPECT_THAT(refusal(torchscript("", {{"m/version", "99"}})), HasSubstr("saved by a newer torch"));
}

TEST_F(DeployBadInput, RefusesInputsOfTheWrongCount) {
  std::string model = exported_program();
  std::string x = input("x.npy", "<f4", "2, 3", 24);
  std::string ids = input("ids.npy", "<i8", "2,", 16);
  EXPECT_THAT(refusal(model),
              HasSubstr("the number of inputs is 0, but the model takes 2: forward(x: float32 [s0, 3]"));
  EXPECT_THAT(refusal(model, {x, ids, ids}), HasSubstr("the number of inputs is 3"));
  EXPECT_THAT(refusal(model, {x, "--input=absent.npy"}), HasSubstr("absent.npy does not exist"));
  EXPECT_THAT(refusal(model, {x, ids, "--tolerance", "0,1"}), HasSubstr("--tolerance takes a number"));
  std::string script = torchscript("class M(Module):\n  def forward(self: __torch__.M,\n    x: Tensor) -> Tensor:\n",
                                   {{"m/data.pkl",
                                     "\x80\x02"
                                     "c__torch__\nM\n"}});
  EXPECT_THAT(refusal(script), HasSubstr("TorchScript holds no example inputs, and the model is forward(x: Tensor)"));
}

TEST_F(DeployBadInput, RefusesEntryPointsThatCannotBeToldApart) {
  write_file(tool.path("a.pt2"), exported_program());
  write_file(tool.path("script.pt"), torchscript(""));
  auto error = [&](Strings words) {
    words.insert(words.begin(), {"deploy", "-o", "ship", "--offline"});
    ToolResult result = tool(words);
    EXPECT_EQ(result.status, 2);
    return result.err;
  };
  EXPECT_THAT(error({"a.pt2", "a=a.pt2", "pi4"}), HasSubstr("two entry points have the name 'a'"));
  EXPECT_THAT(error({"a b=a.pt2", "pi4"}), HasSubstr("'a b' cannot name an entry point"));
  EXPECT_THAT(error({"a.pt2", "script.pt", "pi4"}), HasSubstr("script.pt is TorchScript"));
  EXPECT_THAT(error({"decode=a.pt2", "pi4", "--input", "decod=x.npy"}), HasSubstr("decode"));
  EXPECT_THAT(error({"a.pt2", "pi4", "--name", "my-model"}), HasSubstr("--name takes a C identifier"));
  EXPECT_THAT(error({"script.pt", "pi4", "--library"}), HasSubstr("lacks a TorchScript interpreter"));
  EXPECT_THAT(error({"script.pt", "pi4", "--slim"}), HasSubstr("drop --slim"));
  EXPECT_THAT(error({"a.pt2", "pi4", "--library", "--libtorch"}), HasSubstr("cannot go with --libtorch"));
  EXPECT_THAT(error({"a.pt2"}), HasSubstr("needs a model and a target"));
}

TEST_F(DeployBadInput, DoesNotBlameTheReleaseForAFaultOfTheCache) {
  tool.environment["CROSSTORCH_CACHE"] = tool.path("cache");
  write_file(tool.path("model.pt2"), exported_program("2.9.1"));
  ToolResult result = tool({"deploy", "model.pt2", "pi4", "-o", "ship", "--offline", "--libtorch",
                            input("x.npy", "<f4", "2, 3", 24), input("ids.npy", "<i8", "2,", 16)});
  EXPECT_THAT(result.err, AllOf(HasSubstr("offline"), Not(HasSubstr("export the model again"))));
}

TEST(DeployPip, IsThatOfTheUsersPythonUnlessThatIsTooOld) {
  EXPECT_THAT(pip_for({.program = "/conda/python3", .versions = {{"pip", "26.2.1"}}}),
              ElementsAre("/conda/python3", "-m", "pip"));
  EXPECT_THAT(pip_for({.program = "/conda/python3", .versions = {{"pip", "22.0"}}}), ElementsAre(HasSubstr("/pip")));
}

TEST_F(DeployBadInput, LeavesAFolderOfTheUsersAlone) {
  write_file(tool.path("model.pt"), torchscript(""));
  write_file(tool.path("mine/notes.txt"), "mine");
  ToolResult result = tool({"deploy", "model.pt", "pi4", "-o", "mine", "--json"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.out, HasSubstr("\"error\""));
  EXPECT_THAT(list_tree(tool.path("mine")), ElementsAre("notes.txt"));
}

}  // namespace
}  // namespace crosstorch
