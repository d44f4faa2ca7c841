// oneDNN as torch calls it.
#include <torch/csrc/autograd/autograd.h>

#include "../torch/convolution.hpp"
#include "check.hpp"

namespace selftest {
namespace {

const Check kOnednnConvolution("onednn.torch-convolution", [] {
  const Convolution layer;
  const at::Tensor input = layer.input().requires_grad_(), weight = layer.weight().requires_grad_();
  const at::Tensor output = at::mkldnn_convolution(input, weight, {}, {0, 0}, {1, 1}, {1, 1}, 1);
  expect_tensor("conv2d", output, layer.result(), 1e-4);

  // Only for a batch is the gradient oneDNN's. The sum is linear in either factor, so each gradient gives it back.
  const at::Tensor total = at::conv2d(input.repeat({2, 1, 1, 1}), weight).sum();
  const auto gradients = torch::autograd::grad({total}, {input, weight});
  double expected = 0;
  for (const double value : layer.result()) expected += 2 * value;
  expect_tensor("the input's gradient", (gradients[0] * input).sum(), {expected}, 1e-3);
  expect_tensor("the weight's gradient", (gradients[1] * weight).sum(), {expected}, 1e-3);
});

const Check kOnednnInt8("onednn.torch-int8", [] { expect_int8_convolution(at::QEngine::ONEDNN); });

}  // namespace
}  // namespace selftest
