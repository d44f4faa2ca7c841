// 32-bit ELF, from an SDK of Debian's small packages to a bundle.
#include "support/tool.hpp"

namespace crosstorch {
namespace {

TEST(Armv7Sdk, IsProvenAndABundleStartsOnAnEmptyRoot) {
  Tool tool;
  ToolResult built = tool({"build", "armv7", "--os=bullseye", "--without=torch,opencv", "--with=zlib", "-o", "sdk"});
  ASSERT_THAT(built.out, HasSubstr("passed on an emulated cortex-a7")) << built.err;
  write_file(tool.path("size.c"), R"c(#include <stdio.h>
#include <zlib.h>
int main(void) { printf("%zu %lx", sizeof(void*), crc32(0, (const Bytef*)"a", 1)); })c");
  ToolResult result = tool.script(R"(sdk/bin/crosstorch-cc size.c -lz -o size
      "$0" bundle --sdk sdk -o ship size >&2
      mkdir empty
      qemu-arm -cpu cortex-a7 -L empty ship/size)");
  EXPECT_EQ(result.out, "4 e8b7be43\n") << result.err;

  result =
      tool.script(R"(echo 'int small;' | sdk/bin/crosstorch-cc -shared -Wl,-z,max-page-size=4096 -x c - -o libsmall.so
      "$0" bundle --sdk sdk -o ship size --dlopen ./libsmall.so >&2
      "$0" doctor ship --sdk sdk)");
  EXPECT_THAT(result.err, HasSubstr("libsmall.so does not load on a kernel with 16 KB pages; on a Raspberry Pi 5"));
  EXPECT_THAT(result.out, testing::AllOf(HasSubstr("aligned to 4096 bytes"), HasSubstr("kernel=kernel8.img")));

  write_file(tool.path("half.c"), "float half(float x) { return x; }\n");
  result = tool.script(R"(sdk/bin/crosstorch-cc -mfloat-abi=softfp -shared -nostdlib half.c -o libhalf.so
      "$0" doctor libhalf.so --sdk sdk)");
  EXPECT_THAT(result.out, HasSubstr("code for arm with soft float, but armv7 is arm")) << result.err;
}

}  // namespace
}  // namespace crosstorch
