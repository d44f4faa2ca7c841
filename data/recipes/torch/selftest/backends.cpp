// Threads, quantisation, QNNPACK and XNNPACK.
#include <ATen/Parallel.h>
#if SELFTEST_TORCH >= 200
#include <ATen/TensorIterator.h>  // The mobile library installs no ATen/native.
#else
#include <ATen/native/TensorIterator.h>
#endif

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "check.hpp"
#include "convolution.hpp"

namespace selftest {
namespace {

// Set before any check, since the native pool cannot be resized once it has worked.
const int kThreadCount = (at::set_num_threads(2), 2);

// The loop is split inside the library: at::parallel_for is inline, and serial in a program built without OpenMP.
const Check kParallel("torch.threads", [] {
  std::mutex mutex;
  std::set<std::thread::id> workers;
  const auto note_worker = [&](char** /*data*/, const std::int64_t* /*strides*/, std::int64_t /*size*/) {
    const std::lock_guard lock(mutex);
    workers.insert(std::this_thread::get_id());
  };
  at::Tensor items = at::empty({2 * at::internal::GRAIN_SIZE});  // torch 1.7 splits nothing smaller.
  at::TensorIterator::nullary_op(items).for_each(note_worker, /*grain_size=*/1);
  expect_close("threads at work", {static_cast<double>(workers.size())}, {static_cast<double>(kThreadCount)}, 0);
  expect_tensor("a parallel sum", at::arange(200000, at::kDouble).sum(), {199999.0 * 200000 / 2}, 0);
});

const Check kConvolution("torch.convolution", [] {
  const Convolution layer;
  expect_tensor("conv2d", at::conv2d(layer.input(), layer.weight()), layer.result(), 1e-4);
});

const Check kXnnpack("torch.xnnpack", [] {
  expect(at::globalContext().isXNNPACKAvailable(), "this libtorch has no XNNPACK");
  const Convolution layer;
  const c10::IValue none;
  const std::vector<std::int64_t> ones = {1, 1}, zeros = {0, 0};
  const c10::IValue packed =
      call("prepacked::conv2d_clamp_prepack", "", {layer.weight(), none, ones, zeros, ones, 1, none, none});
  const at::Tensor output = call("prepacked::conv2d_clamp_run", "", {layer.input(), packed}).toTensor();
  expect_tensor("conv2d", output, layer.result(), 1e-4);
});

const Check kInt8("torch.int8", [] {
  const Values x = grid_noise(259, 1);
  const at::Tensor q = quantised(tensor_of(x, {-1}), at::kQInt8);
  expect_tensor("quantize", q.int_repr(), mapped(x, [](double v) { return v / kStep; }), 0);
  expect_tensor("relu", q.relu().dequantize(), mapped(x, [](double v) { return std::max(v, 0.0); }), 0);
  const at::Tensor sum = call("quantized::add", "", {q, q, 2 * kStep, 0}).toTensor();
  expect_tensor("add", sum.dequantize(), mapped(x, [](double v) { return 2 * v; }), 0);
});

const Check kQnnpack("torch.qnnpack", [] { expect_int8_convolution(at::QEngine::QNNPACK); });

}  // namespace
}  // namespace selftest
