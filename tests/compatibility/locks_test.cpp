// A lock decides the base, the providers and the versions, whatever the defaults have become.
#include <nlohmann/json.hpp>

#include "os/tree.hpp"
#include "support/toy.hpp"

namespace crosstorch {
namespace {

class ReleasedLocks : public testing::Test {
 protected:
  ReleasedLocks() {
    tool.environment["CROSSTORCH_CACHE"] = tool.path("cache");
    tool.script(R"(tar -xf "$1")", {checkout_path() / "tests/compatibility/projects.tar.zst"});
  }

  // The plan's base, torch, OpenCV and libomp, or else the error.
  std::string planned(const std::string& project, const std::string& flags) const {
    ToolResult result = tool.script(R"(cd "$1"; "$0" build --dry-run --offline --json $2)", {project, flags});
    if (result.status != 0) return result.out + result.err;
    Strings parts;
    const nlohmann::json plan = nlohmann::json::parse(result.out);
    for (const auto& step : plan.at("steps")) {
      std::string name = step.at("name");
      std::string version = step.at("version");
      if (name == "base") parts.push_back(version);
      if (name == "libomp") parts.push_back(name);
      if (name == "torch" || name == "opencv")
        parts.push_back(trim(fmt::format("{} {} {}", name, step.at("provider").get<std::string>(), version)));
    }
    return join(parts, ", ");
  }

  Tool tool;
};

TEST_F(ReleasedLocks, GiveWhatTheirReleaseBuiltWithAndWithoutLocked) {
  const StringMap built = {{"0.1.0/nano", "debian-13, opencv debian 4.10.0, torch debian 2.6.0"},
                           {"0.1.0/nano-source", "debian-11, opencv source 4.10.0, torch source 2.6.0"},
                           {"0.1.0/orin", "debian-13, opencv debian 4.10.0, torch debian 2.6.0"},
                           {"0.1.0/orin-bookworm", "debian-12, opencv debian 4.6.0, torch debian 1.13.1"},
                           {"0.1.0/orin-wheel", "debian-11, opencv debian 4.5.1, torch wheel 2.9.1"},
                           {"0.1.0/videoio", "debian-13, opencv source 4.10.0, torch debian 2.6.0"},
                           {"0.2.0/latest", "debian-12, opencv debian 4.6.0, torch wheel 2.16.0, libomp"},
                           {"0.2.0/orin", "debian-11, opencv debian 4.5.1, torch wheel 2.10.0, libomp"},
                           {"0.2.0/pi4", "debian-13, opencv debian 4.10.0, torch debian 2.6.0, libomp"}};
  for (const auto& [project, expected] : built) {
    for (const char* flags : {"--locked", ""}) EXPECT_EQ(planned(project, flags), expected) << project << " " << flags;
  }
}

TEST_F(ReleasedLocks, KeepTheirChoicesWhenAPackageIsAdded) {
  for (const char* flags : {"--with opencv-dnn", "--apt libyaml-cpp-dev"}) {
    EXPECT_EQ(planned("0.1.0/orin", flags), "debian-13, opencv debian 4.10.0, torch debian 2.6.0") << flags;
    EXPECT_THAT(planned("0.1.0/orin", flags + std::string(" --locked")), HasSubstr("does not pin trixie/arm64/"));
  }
}

TEST_F(ReleasedLocks, GiveWayToSettingsThatAskForSomethingElse) {
  fs::create_directory(tool.path("unlocked"));
  for (const auto& project : Strings{"0.1.0/orin", "0.2.0/pi4", "0.2.0/orin"}) {
    copy_entry(tool.path(project) / "crosstorch.toml", tool.path("unlocked/crosstorch.toml"));
    for (const char* flags : {"--torch 2.9", "--torch latest", "--from source", "--static"})
      EXPECT_EQ(planned(project, flags), planned("unlocked", flags)) << project << " " << flags;
  }
  EXPECT_THAT(planned("0.1.0/orin", "--os jetpack-6"), HasSubstr("debian-11, opencv debian 4.5.1, torch wheel"));
}

class RecordedLock : public Toy {
 protected:
  RecordedLock() { write_file(tool.path("crosstorch.toml"), ""); }

  // Gives `hello` a release 2.0, which becomes its default.
  void add_release() const {
    std::string text = read_file(recipe("source.toml"));
    std::string release = text.substr(text.find("[[release]]"));
    write_file(recipe("source.toml"),
               replace_all(text, release, replace_all(release, "\"1.0\"", "\"2.0\"") + "\n" + release));
  }
};

TEST_F(RecordedLock, KeepsASourceReleaseUntilItIsDeletedOrTheSettingsChange) {
  ASSERT_TRUE(builds());
  std::string lock = read_file(tool.path("crosstorch.lock"));
  add_release();
  EXPECT_THAT(build({"--locked"}).out, HasSubstr("hello 1.0 (source)"));
  ToolResult result = build();
  EXPECT_THAT(result.out, HasSubstr("hello 1.0 (source)"));
  EXPECT_THAT(result.err, HasSubstr("delete crosstorch.lock to take the defaults"));
  EXPECT_EQ(read_file(tool.path("crosstorch.lock")), lock);
  EXPECT_THAT(build({"--from", "hello=source"}).out, HasSubstr("hello 2.0 (source)"));
  EXPECT_THAT(build().out, HasSubstr("hello 1.0 (source)"));
  fs::remove(tool.path("crosstorch.lock"));
  EXPECT_THAT(build().out, HasSubstr("hello 2.0 (source)"));
}

TEST(ReleasedCache, GivesOfflineWhatItHasButNoOtherBase) {
  Tool tool;
  tool.environment["CROSSTORCH_CACHE"] = tool.path("cache");
  tool.script(R"(tar -xf "$1")", {checkout_path() / "tests/compatibility/projects.tar.zst"});
  ASSERT_EQ(tool({"cache", "prune"}).status, 0);
  std::string text = read_file(tool.path("0.1.0/videoio/crosstorch.lock"));
  // The cache keeps each answer as a lock of its own, under the hash of its query.
  const nlohmann::json lock = nlohmann::json::parse(text);
  for (const auto& [key, answer] : lock.at("debian").items())
    write_file(tool.path("cache/resolved") / (answer.at("question").get<std::string>() + ".json"), text);
  ToolResult result = tool({"build", "pi4", "--with", "opencv-videoio", "--offline", "--dry-run"});
  EXPECT_THAT(result.out, testing::ContainsRegex("opencv +4.10.0 +source"));
  EXPECT_THAT(result.out + result.err, Not(HasSubstr("never resolved")));
  EXPECT_THAT(tool({"build", "jetson-orin", "--with", "opencv-videoio", "--offline", "--dry-run"}).out,
              testing::ContainsRegex("base +debian-11"));
}

}  // namespace
}  // namespace crosstorch
