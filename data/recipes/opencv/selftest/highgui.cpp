#include <opencv2/highgui.hpp>

#include "check.hpp"

namespace selftest {
namespace {

// No window system is built in. The library must say so, not crash.
const Check kWindows("opencv.highgui", [] {
  try {
    cv::imshow("nothing", cv::Mat());
  } catch (const cv::Exception&) {
    return;
  }
  expect(false, "an empty image was shown");
});

}  // namespace
}  // namespace selftest
