#include <opencv2/video.hpp>
#include <vector>

#include "motion.hpp"

namespace selftest {
namespace {

const Check kTracking("opencv.video", [] {
  std::vector<cv::Point2f> found;
  std::vector<uchar> status;
  cv::calcOpticalFlowPyrLK(waves(0, 0), waves(2, 1), std::vector<cv::Point2f>{{32, 32}}, found, status, cv::noArray());
  expect_close("the tracked point", {found.at(0).x, found.at(0).y}, {34, 33}, 0.1);
});

}  // namespace
}  // namespace selftest
