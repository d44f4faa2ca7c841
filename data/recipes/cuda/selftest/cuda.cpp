// The GPU against the CPU, whose results the other checks prove.
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/cuda.h>
#ifdef SELFTEST_TORCHVISION
#include <torchvision/ops/nms.h>
#include <torchvision/ops/roi_align.h>
#endif

#include <string>
#include <vector>

#include "../torch/tensors.hpp"
#include "check.hpp"

namespace selftest {
namespace {

using Tensors = std::vector<at::Tensor>;

at::Device gpu() {
  if (!torch::cuda::is_available()) throw NotRun("there is no GPU, or no driver for this release of CUDA");
  // TF32 keeps only three digits.
  at::globalContext().setAllowTF32CuDNN(false);
  return at::kCUDA;
}

void expect_gpu_kernel(const char* name) {
  expect(c10::Dispatcher::singleton().findSchemaOrThrow(name, "").hasKernelForDispatchKey(c10::DispatchKey::CUDA),
         std::string(name) + " has no CUDA kernel");
}

void expect_as_on_cpu(const std::string& what, Tensors (*compute)(at::Device)) {
  const Tensors actual = compute(gpu());
  const Tensors expected = compute(at::kCPU);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    expect(actual.at(i).is_cuda(), what + " was not computed on the GPU");
    expect_tensor(what + ", result " + std::to_string(i), actual[i].cpu(), values_of(expected[i]), 1e-3);
  }
}

at::Tensor noise_on(at::Device device, at::IntArrayRef shape, unsigned seed) {
  return tensor_of(noise(at::empty(shape).numel(), seed), shape).to(device);
}

// These two can be seen without a GPU.
const Check kCudaKernels("cuda.kernels", [] {
  expect_gpu_kernel("aten::mm");
#ifdef SELFTEST_TORCHVISION
  expect_gpu_kernel("torchvision::nms");
  expect_gpu_kernel("torchvision::roi_align");
#endif
});

const Check kCudnn("cuda.cudnn", [] {
  expect_gpu_kernel("aten::cudnn_convolution");
  expect(at::detail::getCUDAHooks().versionCuDNN() > 0, "cuDNN has no version");
});

// The loss of a small network, and the gradients of its input and weights.
Tensors network_pass(at::Device device) {
  const at::Tensor images = noise_on(device, {2, 3, 8, 8}, 1).requires_grad_();
  const at::Tensor kernels = noise_on(device, {4, 3, 3, 3}, 2).requires_grad_();
  const at::Tensor weights = noise_on(device, {36, 5}, 3).requires_grad_();
  const at::Tensor loss =
      at::avg_pool2d(at::conv2d(images, kernels).tanh(), 2).flatten(1).mm(weights).logsumexp(1).sum();
  Tensors results = torch::autograd::grad({loss}, {images, kernels, weights});
  results.push_back(loss);
  return results;
}

// cuSOLVER and NVRTC are loaded at their first use.
Tensors other_libraries(at::Device device) {
  const at::Tensor matrix = noise_on(device, {8, 8}, 4) + 8 * at::eye(8, device);
  return {at::inverse(matrix), at::fft_rfft(matrix), at::i0(matrix / 8)};
}

const Check kCudaNetwork("cuda.forward-backward", [] { expect_as_on_cpu("a network's pass", network_pass); });
const Check kCudaLibraries("cuda.libraries", [] { expect_as_on_cpu("inverse, rfft and i0", other_libraries); });

#ifdef SELFTEST_TORCHVISION
Tensors detection(at::Device device) {
  const at::Tensor boxes = tensor_of({0, 0, 4, 4, 0.5, 0.5, 4.5, 4.5, 3, 3, 7, 7}, {3, 4}).to(device);
  const at::Tensor regions = at::constant_pad_nd(boxes, {1, 0});
  return {vision::ops::nms(boxes, noise_on(device, {3}, 5), 0.5),
          vision::ops::roi_align(noise_on(device, {1, 2, 8, 8}, 6), regions, 1, 2, 2, 2, false)};
}

const Check kCudaVision("cuda.torchvision", [] { expect_as_on_cpu("nms and roi_align", detection); });
#endif

}  // namespace
}  // namespace selftest
