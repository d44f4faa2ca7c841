// The command line, and the program as it is installed.
#include <nlohmann/json.hpp>

#include "support/tool.hpp"

namespace crosstorch {
namespace {

TEST(CommandLine, BadUsageIsStatusTwoWithASuggestion) {
  const std::map<Strings, std::string> cases = {{{"biuld"}, "did you mean 'build'?"},
                                                {{"build"}, "no target is named"},
                                                {{"build", "cortex-a35"}, "did you mean 'cortex-a53'?"},
                                                {{"build", "a53", "--ofline"}, "did you mean '--offline'?"},
                                                {{"build", "a53", "--with", "opnecv"}, "did you mean 'opencv'?"},
                                                {{"build", "a53", "-j", "0"}, "not in range"},
                                                {{"build", "a53", "--", "x"}, "unexpected argument 'x'"},
                                                {{"verify", "nowhere"}, "nowhere is not an SDK"}};
  for (const auto& [arguments, advice] : cases) {
    ToolResult result = Tool()(arguments);
    EXPECT_EQ(result.status, 2) << advice;
    EXPECT_THAT(result.err, HasSubstr(advice));
    EXPECT_EQ(result.out, "");
  }
}

TEST(CommandLine, TheVersionIsTheChangelogsNewestRelease) {
  std::string changelog = read_file(checkout_path() / "CHANGELOG.md");
  std::string newest = split(changelog.substr(changelog.find("\n## ")), " \n").at(1);
  EXPECT_THAT(split(Tool()({"--version"}).out, " \n"), testing::Contains(newest));
}

TEST(CommandLine, FlagsWinOverTheProjectFileAndADryRunWritesNothing) {
  Tool tool;
  tool.environment["CROSSTORCH_CACHE"] = tool.path("cache");
  write_file(tool.path("crosstorch.toml"), "target = 'Cortex-A53'\nfrom = 'source'\nwithout = ['opencv']\n");
  auto glibc = [&](const Strings& arguments) { return nlohmann::json::parse(tool(arguments).out).at("glibc"); };
  EXPECT_EQ(glibc({"build", "--dry-run", "--json"}), "2.31");
  EXPECT_EQ(glibc({"build", "--dry-run", "--offline", "--json", "--from", "debian"}), "2.41");
  EXPECT_THAT(tool({"build", "--dry-run", "--offline"}).out, Not(HasSubstr("opencv")));
  EXPECT_THAT(tool({"build", "--dry-run", "--offline", "--with", "opencv"}).out, HasSubstr("opencv"));
  EXPECT_THAT(list_folder(tool.path("")), ElementsAre("crosstorch.toml"));
}

TEST(CommandLine, AMissingHostToolIsNamedBeforeAnyWork) {
  Tool tool;
  tool.environment["CROSSTORCH_CACHE"] = tool.path("cache");
  write_file(tool.path("odd.toml"),
             "format = 1\narch = 'odd'\ntriple = 'odd-linux-gnu'\ndebian_arch = 'arm64'\nqemu_cpu = 'any'\n");
  ToolResult result = tool({"build", "odd.toml", "--from", "source"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("sudo apt-get install qemu-user gfortran-odd-linux-gnu"));
  EXPECT_FALSE(present(tool.path("cache")));
}

TEST(CommandLine, TargetsRatesEachRouteFromTheRecord) {
  nlohmann::json targets = nlohmann::json::parse(Tool()({"targets", "--json"}).out).at("targets");
  auto a53 = std::ranges::find_if(targets, [](const auto& target) { return target.at("name") == "cortex-a53"; });
  ASSERT_NE(a53, targets.end());
  EXPECT_EQ(a53->at("routes").at(0).at("status"), "proven");
}

TEST(CommandLine, TargetsGivesARoutesNoteBesideItsStatus) {
  Tool tool;
  write_file(
      tool.path("data/support.toml"),
      "format = 1\n[[route]]\ntarget = 'android-arm64'\nstatus = 'proven'\nran_on = 'QEMU'\nnote = 'no phone'\n");
  tool.environment["CROSSTORCH_DATA"] = tool.path("data");
  EXPECT_THAT(tool({"targets"}).out, HasSubstr("proven     the defaults, on QEMU; no phone\n"));
  EXPECT_THAT(tool({"targets", "--json"}).out, HasSubstr(R"("note": "no phone")"));
}

TEST(Installed, ByCmakeAndAsADebItMakesAProvenSdkOutsideTheCheckout) {
  Tool tool;
  ToolResult result = run_apart(
      {{"bash", checkout_path() / "tests/cli/install", program_path().parent_path()}, tool.environment, tool.path("")});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out, "proven\nproven\nCROSSTORCH(1)\nbuild bundle\n--offline\ncortex-a53\nprune\n");
}

}  // namespace
}  // namespace crosstorch
