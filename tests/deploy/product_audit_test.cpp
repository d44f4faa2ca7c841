// What can be tested of a deploy to a Mac or a phone without building the kernels for it.
#include "deploy/product_audit.hpp"

#include "support/tool.hpp"

namespace crosstorch {
namespace {

TEST(DeployToOtherSystems, TheRuntimeAndItsProgramsCompileForAMac) {
  ToolResult result = Tool().script(R"(
      printf '#include "%s"\n' "$2"/src/{platform,tensor,parallel,model}/*.cpp >runtime.cpp
      printf '#include "%s"\n' "$2"/{infer,train}/*.cpp | grep -v 'jpeg\|png' >programs.cpp
      "$1/bin/crosstorch-c++" -std=c++20 -fsyntax-only -I"$2"/{src,include,infer} -I"$2" \
        -DCROSSTORCH_DEFINITION=model_definition '-DCROSSTORCH_WEIGHTS=""' runtime.cpp programs.cpp)",
                                    {small_mac_sdk(), checkout_path() / "runtime"});
  EXPECT_EQ(result.status, 0) << result.err;
}

// The error of the audit for a program that is linked with these flags.
std::string audit_error(const fs::path& sdk_folder, const std::string& flags) {
  Tool tool;
  ToolResult built = tool.script(R"(mkdir ship; echo 'int main(void) {}' >main.c
      "$1/bin/crosstorch-cc" main.c -o ship/infer $2)",
                                 {sdk_folder, flags});
  EXPECT_EQ(built.status, 0) << built.err;
  Sdk sdk = Sdk::open(sdk_folder);
  sdk.manifest.from_device = {"libc.so.6"};
  return error_of([&] { audit_product(tool.path("ship"), sdk); });
}

TEST(DeployToOtherSystems, TheAuditWantsASignatureLargePagesAndOnlyTheSystemsLibraries) {
  EXPECT_EQ(audit_error(small_mac_sdk(), ""), "");
  EXPECT_THAT(audit_error(small_mac_sdk(), "-Wl,-no_adhoc_codesign"), HasSubstr("sign"));
  EXPECT_THAT(audit_error(small_mac_sdk(), "-lpng16"), HasSubstr("infer needs @rpath/libpng"));
  EXPECT_EQ(audit_error(small_sdk(), ""), "");
  EXPECT_THAT(audit_error(small_sdk(), "-Wl,-z,max-page-size=4096"), HasSubstr("does not load with 16 KB pages"));
  EXPECT_THAT(audit_error(small_sdk(), "-lz"), HasSubstr("infer needs libz.so.1"));
}

}  // namespace
}  // namespace crosstorch
