// Executor, and the functions of backend.hpp.
#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <cfenv>
#include <new>
#include <thread>

#include "aoti/backend.hpp"
#include "aoti/operators.hpp"
#include "base/error.hpp"
#include "check.hpp"
#include "side.hpp"
#include "tensor/tensor.hpp"

namespace runtime = crosstorch::runtime;

namespace {

// The allocation that finds 0 here fails.
std::atomic<int64_t> allocations_before_failure = -1;

bool allocation_fails() {
  if (allocations_before_failure < 0) return false;
  return allocations_before_failure-- == 0;
}

}  // namespace

#if __SIZEOF_SIZE_T__ == 8
#define NEW_SYMBOL "_Znwm"
#else
#define NEW_SYMBOL "_Znwj"
#endif

// NOLINTBEGIN(misc-use-internal-linkage): the linker's --wrap sends calls to these functions.
using ThreadStart = void* (*)(void*);
void* real_new(size_t size) asm("__real_" NEW_SYMBOL);
void* real_new(size_t size, std::align_val_t alignment) asm("__real_" NEW_SYMBOL "St11align_val_t");
int real_thread(pthread_t* id, const pthread_attr_t* options, ThreadStart start,
                void* data) asm("__real_pthread_create");
void* failing_new(size_t size) asm("__wrap_" NEW_SYMBOL);
void* failing_new(size_t size, std::align_val_t alignment) asm("__wrap_" NEW_SYMBOL "St11align_val_t");
int failing_thread(pthread_t* id, const pthread_attr_t* options, ThreadStart start,
                   void* data) asm("__wrap_pthread_create");

void* failing_new(size_t size) { return allocation_fails() ? throw std::bad_alloc() : real_new(size); }
void* failing_new(size_t size, std::align_val_t alignment) {
  return allocation_fails() ? throw std::bad_alloc() : real_new(size, alignment);
}
int failing_thread(pthread_t* id, const pthread_attr_t* options, ThreadStart start, void* data) {
  return allocation_fails() ? EAGAIN : real_thread(id, options, start, data);
}
// NOLINTEND(misc-use-internal-linkage)

namespace {

// A chain of all operators, large enough for several threads.
class Network {
 public:
  Network() {
    for (size_t index = 0; index < values_.size(); ++index)
      values_[index] = static_cast<float>(index * 7 % 23) / 99 - 0.1F;
  }

  std::vector<float> run(runtime::Executor& executor) const {
    std::vector<float> outputs;
    executor.run([&] {
      runtime::Handle x = convolve(*image_, *dense_, 0, 1);
      x = convolve(*convolve(*x, *dense_, 1, 1), *depthwise_, 0, 16);
      Handle result = nullptr;
      require_success("attention", aoti_torch_cpu_fused_attention(x.get(), x.get(), x.get(), nullptr, 1, 1, &result));
      x.reset(result);
      require_success("linear", aoti_torch_cpu_fused_linear(x.get(), matrix_.get(), nullptr, -9, 9, "tanh", &result));
      x.reset(result);
      x = runtime::contiguous_output(x.get());
      outputs.assign(x->floats(), x->floats() + x->numel());
    });
    return outputs;
  }

 private:
  runtime::Handle weight(const Sizes& sizes) const {
    return runtime::weight_tensor(values_.data(), {runtime::type_float32, sizes, runtime::contiguous_strides(sizes)},
                                  false);
  }

  runtime::Handle convolve(runtime::Tensor& input, runtime::Tensor& filter, int32_t transposed, int64_t groups) const {
    const int64_t one = 1;
    const int64_t zero = 0;
    Handle bias = bias_.get();
    Handle result = nullptr;
    require_success("convolution",
                    aoti_torch_cpu_fused_convolution(&input, &filter, &bias, &one, 1, &one, 1, &one, 1, transposed,
                                                     &zero, 1, groups, -9, 9, "gelu", &result));
    return runtime::Handle(result);
  }

  std::vector<float> values_ = std::vector<float>(2500);
  runtime::Handle image_ = weight({1, 16, 10, 10});
  runtime::Handle dense_ = weight({16, 16, 3, 3});
  runtime::Handle depthwise_ = weight({16, 1, 3, 3});
  runtime::Handle bias_ = weight({16});
  runtime::Handle matrix_ = weight({4, 10});
};

// Each allocation and each start of a thread fails in turn. The sanitizers see any leak.
void failed_allocations() {
  const std::vector<float> expected = Network().run(*runtime::Executor::create(1));
  int64_t failed_threads = 0;
  for (int64_t count = 0;; ++count) {
    const Network network;
    std::unique_ptr<runtime::Executor> executor;
    allocations_before_failure = count;
    try {
      executor = runtime::Executor::create(3);
      network.run(*executor);
      EXPECT(allocations_before_failure.exchange(-1) >= 0 && count > 100 && failed_threads == 2);
      return;
    } catch (const std::bad_alloc&) {
      if (executor != nullptr) EXPECT(network.run(*executor) == expected);
    } catch (const runtime::Error& error) {
      EXPECT(error.cause == runtime::Cause::kOutOfMemory && executor == nullptr);
      ++failed_threads;
    }
  }
}

// The instances race to pack the weights, and the results do not depend on the number of threads.
void instances_at_once() {
  const std::vector<float> expected = Network().run(*runtime::Executor::create(1));
  for (int round = 0; round < 5; ++round) {
    const Network network;
    std::atomic<int> matches = 0;
    std::vector<std::thread> threads;
    for (int size = 1; size <= 4; ++size) {
      threads.emplace_back([&, executor = runtime::Executor::create(size)] {
        for (int call = 0; call < 5; ++call) matches += network.run(*executor) == expected ? 1 : 0;
      });
    }
    for (std::thread& thread : threads) thread.join();
    EXPECT(matches == 20);
  }
}

void floating_point_mode() {
  std::fesetround(FE_UPWARD);
  Network().run(*runtime::Executor::create(2));
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  const volatile float denormal = 0x1p-140F;
  EXPECT(mode == FE_UPWARD && denormal * 0x1p100F == 0x1p-40F);
}

// The generated code throws its own exception for a status, and run() replaces it by the cause.
void causes_of_failures() {
  const auto executor = runtime::Executor::create(1);
  const auto cause_of = [&](const std::function<int32_t()>& call) {
    return message_of([&] { executor->run([&] { require_success("a function", call()); }); });
  };
  runtime::Tensor wide = runtime::empty(nullptr, {2, 2}, runtime::type_float64);
  runtime::Tensor square = runtime::zeros(nullptr, {2, 2});
  runtime::Tensor oblong = runtime::zeros(nullptr, {2, 3});
  Handle result = nullptr;
  EXPECT(cause_of([&] { return aoti_torch_cpu_mm_out(&wide, &wide, &wide); }) == "only float32 is supported");
  EXPECT(cause_of([&] { return aoti_torch_cpu_mm_out(&square, &oblong, &square); }) ==
         "the sizes of the matrices do not match");
  EXPECT(cause_of([&] { return aoti_torch_copy_(&square, &oblong, 0); }) == "the sizes of two tensors do not match");
  EXPECT(cause_of([&] { return aoti_torch_cpu_fused_linear(&oblong, &square, nullptr, -1, 1, "", &result); }) ==
         "the input's features do not match the weight");
  EXPECT(cause_of([&] { return aoti_torch_cpu_fused_linear(&square, &square, nullptr, -1, 1, "elu", &result); }) ==
         "the activation 'elu' is not supported");
  const Sizes huge = {int64_t{1} << 40, int64_t{1} << 40};
  EXPECT(cause_of([&] { return aoti_torch_empty_strided(2, huge.data(), huge.data(), 0, 0, -1, &result); }) ==
         "a tensor is too large");
  EXPECT(cause_of([] { return 1; }) == "a function failed" && result == nullptr);
}

// An output that stays valid must not share the memory of an input or of state.
void outputs_own_their_memory() {
  const Sizes sizes = {2, 3};
  const Sizes strides = {3, 1};
  const runtime::TensorLayout layout = {runtime::type_float32, sizes, strides};
  std::vector<float> values = {1, 2, 3, 4, 5, 6};
  const runtime::Handle input = runtime::input_tensor(values.data(), layout);
  const runtime::Handle output = runtime::contiguous_output(input.get());
  EXPECT(output->floats() != values.data() && std::equal(values.begin(), values.end(), output->floats()));
  EXPECT(runtime::contiguous_output(output.get())->floats() == output->floats());
  const runtime::Handle state = runtime::state_tensor(layout);
  EXPECT(std::count(state->floats(), state->floats() + 6, 0) == 6);
  EXPECT(runtime::contiguous_output(state.get())->floats() != runtime::share(state.get())->floats());
  runtime::Tensor flipped = output->permute({1, 0});
  EXPECT(runtime::contiguous_output(&flipped)->floats()[1] == 4);
}

}  // namespace

void test_executor() {
  check("failed allocations", failed_allocations);
  allocations_before_failure = -1;
  check("instances at once", instances_at_once);
  check("the floating-point mode", floating_point_mode);
  check("the causes of failures", causes_of_failures);
  check("outputs own their memory", outputs_own_their_memory);
}
