// A real wheel of a tiny package, installed by the real pip.
#include "os/hash.hpp"
#include "os/machine.hpp"
#include "os/tree.hpp"
#include "support/tool.hpp"

namespace crosstorch {
namespace {

TEST(OwnWheels, RecordsSpellDigestsAsPipDoes) {
  EXPECT_EQ(url_base64_of_hex(sha256("")), "47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU");
}

TEST(OwnWheels, PipInstallsOneThatBringsItsLibraries) {
  Tool tool;
  write_file(tool.path("data/recipes/toywheel/recipe.toml"), "format = 1\nsummary = 'A toy'\nlicense = 'MIT'\n");
  write_file(tool.path("data/recipes/toywheel/source.toml"),
             "depends = ['libpng']\nlicenses = ['CMakeLists.txt']\n[[release]]\nversion = '1.0'\n");
  tool.environment["CROSSTORCH_DATA"] = tool.path("data");
  // The wheel is for the Python of Debian 12, and its library is loaded without Python's help.
  ToolResult result = tool.script(R"(
      "$0" build "$1" --without torch,opencv --with toywheel,cpython --source toywheel="$2/tests/sdk/toy-wheel" \
        --glibc 2.36 --from libpng=source --no-verify -o sdk >&2
      pip3 install --no-index --no-compile --target site sdk/wheels/* >&2
      rm -r sdk
      python3 -c 'import ctypes; print(ctypes.CDLL("site/toywheel/_C.so").png_release())')",
                                  {host_arch() == "x86_64" ? "x86-64" : "aarch64", checkout_path()});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out, "10648\n");
  EXPECT_THAT(list_folder(tool.path("site/toywheel/lib")), ElementsAre("libpng16.so.16"));
  EXPECT_THAT(list_folder(tool.path("site/toywheel-1.0.dist-info/licenses")), testing::Contains("libpng"));
}

}  // namespace
}  // namespace crosstorch
