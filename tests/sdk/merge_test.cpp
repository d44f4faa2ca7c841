// Layers that have files at the same path, for a plan from the real recipes.
#include "sdk/merge.hpp"

#include "support/plans.hpp"

namespace crosstorch {
namespace {

class MergedLayers : public testing::Test {
 protected:
  MergedLayers() {
    for (const auto& name : plan.sysroot) layers[name] = {folder.path() / name};
  }

  void put(const std::string& layer, const std::string& path, const std::string& text) const {
    write_file(layers.at(layer).root() / path, text);
  }

  TemporaryFolder folder;
  Plan plan = plan_of("pi4 --os bookworm --torch 2.9 --apt libspdlog-dev");
  Layers layers;
};

TEST_F(MergedLayers, AWheelsCopyOfAnotherProjectGivesWayAsAWhole) {
  constexpr const char* kGomp = "usr/lib/aarch64-linux-gnu/libgomp.so.1";
  for (const char* path : {"usr/include/fmt/base.h", "usr/include/fmt/core.h", "usr/include/sleef.h", kGomp})
    put("torch", path, "the wheel's");
  put("apt", "usr/include/fmt/core.h", "the system's");
  put("base", kGomp, "the system's");
  MergedSysroot merged = merge_layers(plan, layers);
  EXPECT_EQ(merged.layer_of,
            (StringMap{{"usr/include/fmt/core.h", "apt"}, {"usr/include/sleef.h", "torch"}, {kGomp, "base"}}));
  EXPECT_THAT(merged.notes, ElementsAre(HasSubstr("--apt and torch have usr/include/fmt/core.h and 1 more"),
                                        HasSubstr("the SDK has the files of the base")));
}

TEST_F(MergedLayers, OnlyEqualFilesAreMergedWithoutANote) {
  for (const char* layer : {"libpng", "opencv", "apt"}) put(layer, "usr/lib/equal", "the same");
  for (const char* layer : {"libpng", "apt"}) put(layer, "usr/include/png.h", layer);
  for (const char* layer : {"zlib", "opencv"}) put(layer, "usr/lib/libz.so.1", layer);
  MergedSysroot merged = merge_layers(plan, layers);
  EXPECT_EQ(merged.layer_of.at("usr/include/png.h"), "libpng");
  EXPECT_THAT(merged.notes, ElementsAre("both libpng and --apt have usr/include/png.h; the SDK has the files of libpng",
                                        "both zlib and opencv have usr/lib/libz.so.1; the SDK has the files of zlib"));
}

TEST_F(MergedLayers, AFileThatTheWheelNeedsCannotAlsoComeFromApt) {
  for (const char* layer : {"torch", "apt"}) put(layer, "usr/lib/libarm_compute.so", layer);
  EXPECT_THAT(error_of([&] { merge_layers(plan, layers); }),
              HasSubstr("the wheel of torch and a package of --apt have different files at usr/lib/libarm_compute.so"));
}

}  // namespace
}  // namespace crosstorch
