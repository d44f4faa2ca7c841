// Builds small projects that need more than the default SDK has, and asks `explain` for the flag. The answers come from
// the real recipes and from the mirror's indexes and headers.
#include <nlohmann/json.hpp>

#include "explain/declarations.hpp"
#include "support/tool.hpp"

namespace crosstorch {
namespace {

using testing::AllOf;

class Missing : public testing::Test {
 protected:
  // Returns the flags of each diagnosis, or its id if it has none. A "?" marks a guess.
  Strings answers(const Strings& options = {}) {
    Strings arguments = {"explain", "log", "--json"};
    append(arguments, options);
    result = tool(arguments);
    nlohmann::json diagnoses = nlohmann::json::parse(result.out)["diagnoses"];
    Strings found;
    for (const auto& each : diagnoses) {
      std::string text = each["id"] == "package-missing" ? each["command"] : each["id"];
      found.push_back(replace_all(text, "crosstorch build TARGET ", "") + (each["certain"] ? "" : "?"));
    }
    return found;
  }

  Strings after_failure(const std::string& command) {
    EXPECT_EQ(tool.script("! (" + command + ") >log 2>&1", {prebuilt_sdk()}).status, 0) << command;
    return answers();
  }

  Strings after_configuring(const std::string& lines) {
    write_file(tool.path("CMakeLists.txt"), "cmake_minimum_required(VERSION 3.21)\nproject(app CXX)\n" + lines);
    return after_failure(R"(cmake -G Ninja -B build --toolchain "$1/toolchain.cmake")");
  }

  Strings after_compiling(const std::string& code, const std::string& flags = "-fsyntax-only") {
    write_file(tool.path("app.cpp"), code);
    return after_failure(R"(set -x; "$1/bin/crosstorch-c++" -I"$1/sysroot/usr/include/opencv4" app.cpp )" + flags);
  }

  Tool tool;
  ToolResult result;
};

TEST_F(Missing, AHeader) {
  const StringMap flags = {
      {"boost/version.hpp", "--apt libboost-dev"},  {"sqlite3.h", "--apt libsqlite3-dev"},
      {"glib.h", "--apt libglib2.0-dev?"},          {"Eigen/Dense", "--apt libeigen3-dev"},
      {"opencv2/dnn/dnn.hpp", "--with opencv-dnn"}, {"opencv2/highgui.hpp", "--with opencv-highgui"}};
  for (const auto& [header, flag] : flags)
    EXPECT_THAT(after_compiling("#include <" + header + ">\n"), ElementsAre(flag)) << read_file(tool.path("log"));
  for (const std::string header : {"config.h", "my/own.hpp", "opencv2/xfeatures2d.hpp"})
    EXPECT_THAT(after_compiling("#include <" + header + ">\n"), IsEmpty()) << header;
}

TEST_F(Missing, ACmakePackage) {
  const StringMap flags = {
      {"find_package(yaml-cpp REQUIRED)", "--apt libyaml-cpp-dev"},
      {"find_package(nlohmann_json 3 CONFIG REQUIRED)", "--apt nlohmann-json3-dev"},
      {"find_package(GLEW REQUIRED)", "--apt libglew-dev"},
      {"find_package(OpenSSL REQUIRED)", "--apt libssl-dev"},
      {"find_package(Boost REQUIRED COMPONENTS program_options)", "--apt libboost-dev,libboost-program-options-dev"},
      {"find_package(PkgConfig)\npkg_check_modules(G REQUIRED gstreamer-1.0)", "--apt libgstreamer1.0-dev"},
      {"find_package(OpenCV REQUIRED COMPONENTS core dnn opencv_video)", "--with opencv-dnn,opencv-video"}};
  for (const auto& [line, flag] : flags)
    EXPECT_THAT(after_configuring(line), ElementsAre(flag)) << read_file(tool.path("log"));
  EXPECT_THAT(after_configuring("find_package(yaml-cpp)\nfind_package(OpenSSL)\nmessage(FATAL_ERROR mine)"), IsEmpty());
}

TEST_F(Missing, FindPackageOfOpenCvNamesTheFlagItself) {
  after_configuring("find_package(OpenCV REQUIRED COMPONENTS imgproc videoio ml sfm OPTIONAL_COMPONENTS photo)");
  EXPECT_THAT(read_file(tool.path("log")),
              AllOf(HasSubstr("--with opencv-videoio,opencv-ml\n"), HasSubstr("No option of crosstorch adds: sfm\n")));
}

TEST_F(Missing, ANameOrALibraryOfOpenCv) {
  const StringMap flags = {{"void f() { cv::imshow(\"\", 1); }", "--with opencv-highgui"},
                           {"cv::VideoCapture camera;", "--with opencv-videoio"},
                           {"cv::dnn::Net net;", "--with opencv-dnn"},
                           {"int method = cv::RANSAC;", "--with opencv-calib3d"},
                           {"using namespace cv; KalmanFilter filter;", "--with opencv-video?"}};
  for (const auto& [code, flag] : flags)
    EXPECT_THAT(after_compiling("namespace cv {}\n" + code), ElementsAre(flag)) << read_file(tool.path("log"));
  EXPECT_THAT(after_compiling("namespace cv {}\nint a = cv::no_such_name, b = misspelt;"), IsEmpty());
  EXPECT_THAT(
      after_compiling("namespace cv { struct ORB { void create(); }; }\nint main() { cv::ORB().create(); }", ""),
      ElementsAre("--with opencv-features2d"));
  EXPECT_THAT(after_compiling("int main() {}", "-lopencv_photo -lzmq"),
              ElementsAre("--with opencv-photo", "--apt libzmq3-dev"));
}

TEST_F(Missing, GccsWordingsWithoutAnSdk) {
  write_file(tool.path("app.cpp"),
             "namespace cv {}\nint a = cv::waitKey();\ncv::CascadeClassifier b;\nauto c = cv::ml::SVM::create();\n"
             "#include <spdlog/spdlog.h>\n");
  EXPECT_THAT(after_failure("g++ -nostdinc -I. -fsyntax-only app.cpp"), testing::Contains("--apt libspdlog-dev"));
  write_file(tool.path("app.cpp"), replace_all(read_file(tool.path("app.cpp")), "#include", "//"));
  EXPECT_THAT(after_failure("LC_ALL=C.UTF-8 g++ -fsyntax-only app.cpp"),
              ElementsAre("--with opencv-highgui?", "--with opencv-objdetect?", "--with opencv-ml?"));
  EXPECT_THAT(result.out, HasSubstr("No SDK was found"));
}

TEST_F(Missing, TheSdkDecidesTheSuiteAndWhatIsThereAlready) {
  write_file(tool.path("log"), "a.cpp:1:10: fatal error: 'opencv2/videoio.hpp' file not found\n");
  EXPECT_THAT(answers({"--sdk", prebuilt_sdk()}), ElementsAre("--with opencv-videoio"));
  fs::create_directory_symlink(current_sdk(), tool.path("sdk"));
  EXPECT_THAT(answers(), IsEmpty());
  write_file(tool.path("log"), "ld.lld: error: undefined symbol: cv::VideoCapture::VideoCapture()\n");
  EXPECT_THAT(answers(), ElementsAre("package-not-used"));
  EXPECT_THAT(result.out, HasSubstr("opencv2/videoio.hpp"));
  EXPECT_EQ(tool({"explain", "log", "--sdk", "absent"}).status, 2);
}

TEST_F(Missing, AnSdkWithoutADebianBaseGetsARecipe) {
  write_file(tool.path("log"), "a.cpp:1:10: fatal error: 'boost/version.hpp' file not found\n");
  EXPECT_THAT(answers({"--sdk", small_mac_sdk()}), ElementsAre("--with boost"));
}

TEST_F(Missing, WithoutTheIndexTheRecipesStillAnswer) {
  tool.environment["CROSSTORCH_CACHE"] = tool.path("cache");
  write_file(tool.path("log"), "ld: cannot find -lzmq\nld: cannot find -lopencv_dnn\n");
  EXPECT_THAT(answers({"--offline"}), ElementsAre("--with opencv-dnn"));
  EXPECT_THAT(result.err, HasSubstr("--offline forbids"));
  tool.environment["CROSSTORCH_MIRRORS"] = "file://" + tool.path("no-mirror").string();
  EXPECT_THAT(answers(), ElementsAre("--with opencv-dnn"));
  EXPECT_THAT(result.err, HasSubstr("cannot tell which package"));
}

TEST(Declarations, AreTheMembersOfNamespaces) {
  const char* header = R"(#define HIDDEN(x) \
      void in_macro();
    namespace a { namespace b::c {
    class Forward; /* void in_comment(); */
    template <class T = Pair<int, int>> class A_EXPORT Shape final : public Base { void method() { call("}"); } };
    A_EXPORT_AS(other) Ptr<Shape> make(int size = twice(2));
    inline int Shape::outside() { return 1; }
    bool operator<(Shape, Shape);
    }
    enum Mode { FAST = 1 << 2, SLOW };
    enum class Scoped { INNER };
    typedef Shape<int> Small;
    inline namespace v1 { using Large = Shape<long>; }
    })";
  EXPECT_THAT(declared_names(header), ElementsAre("a", "a::b::c", "a::b::c::Shape", "a::b::c::make", "a::Mode",
                                                  "a::FAST", "a::SLOW", "a::Scoped", "a::Small", "a::Large"));
}

}  // namespace
}  // namespace crosstorch
