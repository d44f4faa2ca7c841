#include <opencv2/optflow.hpp>

#include "motion.hpp"

namespace selftest {
namespace {

const Check kDenseFlow("opencv.optflow", [] {
  cv::Mat_<cv::Vec2f> flow;
  cv::optflow::createOptFlow_DualTVL1()->calc(waves(0, 0), waves(2, 1), flow);
  expect_close("the flow at the centre", {flow(32, 32)[0], flow(32, 32)[1]}, {2, 1}, 0.2);
});

}  // namespace
}  // namespace selftest
