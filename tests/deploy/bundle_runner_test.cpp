// Moves a bundle and its files to and from a board. A script stands in for ssh, and another one for infer.
#include "deploy/bundle_runner.hpp"

#include "os/machine.hpp"
#include "spec/catalog.hpp"
#include "support/tool.hpp"

namespace crosstorch {
namespace {

constexpr const char* kLocalSsh = R"(#!/bin/bash
[[ " $* " == *" -G "* ]] && exit
echo "a greeting from the login shell"
exec sh -c "${!#}"
)";

TEST(DeployOnBoard, SendsTheInputsAndFetchesEveryOutput) {
  Tool tool;
  write_program(tool.path("bin/ssh"), kLocalSsh);
  std::string path = environment_variable("PATH").value_or("");
  setenv("PATH", (tool.path("bin").string() + ":" + path).c_str(), 1);
  DataFolders data = DataFolders::standard();
  Target target = Catalog::load(data).target("riscv64");
  EXPECT_THAT(error_of([&] { BundleRunner("ssh://board", target, data); }), HasSubstr("and riscv64 is riscv64"));
  target.arch = host_arch();
  BundleRunner runner("ssh://board", target, data);
  setenv("PATH", path.c_str(), 1);

  std::string bytes;
  for (int i = 0; i < 300000; ++i) bytes += static_cast<char>(i % 251);
  write_file(tool.path("it's/a.npy"), bytes);
  write_file(tool.path("it's/b.npy"), "");
  write_program(tool.path("ship/infer"),
                "#!/bin/sh\nmkdir \"$4\" && cp \"$2/b.npy\" \"$4/0.npy\" && cp \"$2/a.npy\" \"$4/1.npy\"\n");
  InferRun job{tool.path("ship"), tool.path("it's"), tool.path("out")};
  ASSERT_TRUE(runner.run(job, {}).ok());
  EXPECT_THAT(list_folder(tool.path("out")), ElementsAre("0.npy", "1.npy"));
  EXPECT_EQ(read_file(tool.path("out/0.npy")), "");
  EXPECT_TRUE(read_file(tool.path("out/1.npy")) == bytes);

  write_program(tool.path("ship/infer"), "#!/bin/sh\necho no memory >&2\nexit 7\n");
  ProcessResult failed = runner.run(job, {});
  EXPECT_EQ(failed.status, 7);
  EXPECT_THAT(failed.output, HasSubstr("no memory"));
}

}  // namespace
}  // namespace crosstorch
