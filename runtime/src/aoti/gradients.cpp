#include "aoti/gradients.hpp"

#include "aoti/status.hpp"
#include "base/error.hpp"
#include "kernels/batch_norm.hpp"
#include "kernels/filter_gradient.hpp"
#include "kernels/indexed_sums.hpp"
#include "kernels/step_noise.hpp"

namespace crosstorch::runtime {
namespace {

Context& step_context() {
  require(current_context() != nullptr, "an operator was called outside Executor::run", Cause::kBadArgument);
  return *current_context();
}

int64_t counter_at(const Tensor& counters, int64_t index) {
  require(counters.type == type_int64 && counters.sizes == Shape{3}, "the counters of a step have the wrong form");
  return reinterpret_cast<const int64_t*>(counters.data())[index * counters.strides[0]];
}

// A `padded_size` of 0 means that all examples count.
BatchShare share_of(const Tensor& counters, int64_t padded_size) {
  if (padded_size == 0) return {};
  require(counter_at(counters, 0) > 0 && counter_at(counters, 0) <= padded_size, "a batch has too many or no examples");
  return {counter_at(counters, 0), padded_size};
}

Clamp clamp_between(double lowest, double highest) { return {static_cast<float>(lowest), static_cast<float>(highest)}; }

}  // namespace

extern "C" {

int32_t aoti_torch_cpu_filter_gradient(Tensor* gradient, Tensor* input, const int64_t* kernel, int64_t kernel_count,
                                       const int64_t* stride, int64_t stride_count, const int64_t* padding,
                                       int64_t padding_count, const int64_t* dilation, int64_t dilation_count,
                                       int64_t groups, Tensor** result) {
  return give_new(result, [&] {
    require(kernel_count == 2 && stride_count == 2 && padding_count == 2 && dilation_count == 2,
            "only convolutions in two dimensions are supported", Cause::kUnsupported);
    require(stride[0] > 0 && stride[1] > 0, "a stride is out of range");
    const WindowAxis vertical = {-padding[0], stride[0], dilation[0]};
    const WindowAxis horizontal = {-padding[1], stride[1], dilation[1]};
    return filter_gradient(step_context(), *gradient, *input, {kernel[0], kernel[1]}, {vertical, horizontal}, groups);
  });
}

int32_t aoti_torch_cpu_batch_statistics(Tensor* input, Tensor* counters, int64_t padded_size, Tensor** result) {
  return give_new(result, [&] { return batch_statistics(step_context(), *input, share_of(*counters, padded_size)); });
}

int32_t aoti_torch_cpu_normalize_channels(Tensor* input, Tensor* statistics, Tensor* weight, Tensor* bias,
                                          double epsilon, double lowest, double highest, Tensor** result) {
  return give_new(result, [&] {
    return normalize_channels(step_context(),
                              {*input, *statistics, *weight, *bias, epsilon, clamp_between(lowest, highest)});
  });
}

int32_t aoti_torch_cpu_normalization_sums(Tensor* input, Tensor* statistics, Tensor* weight, Tensor* bias,
                                          double epsilon, double lowest, double highest, Tensor* gradient,
                                          Tensor** result) {
  return give_new(result, [&] {
    return normalization_sums(
        step_context(), {*input, *statistics, *weight, *bias, epsilon, clamp_between(lowest, highest)}, *gradient);
  });
}

int32_t aoti_torch_cpu_normalization_gradient(Tensor* input, Tensor* statistics, Tensor* weight, Tensor* bias,
                                              double epsilon, double lowest, double highest, Tensor* gradient,
                                              Tensor** sums, Tensor* counters, int64_t padded_size, Tensor** result) {
  return give_new(result, [&] {
    return normalization_gradient(step_context(),
                                  {*input, *statistics, *weight, *bias, epsilon, clamp_between(lowest, highest)},
                                  *gradient, sums == nullptr ? nullptr : *sums, share_of(*counters, padded_size));
  });
}

int32_t aoti_torch_cpu_indexed_sums(Tensor* values, Tensor* index, int64_t size, Tensor** result) {
  return give_new(result, [&] { return indexed_sums(step_context(), *values, *index, size); });
}

int32_t aoti_torch_cpu_step_noise(Tensor* counters, int64_t draw, int64_t count, Tensor** result) {
  return give_new(result, [&] {
    return step_noise(step_context(), counter_at(*counters, 1), counter_at(*counters, 2), draw, count);
  });
}

}  // extern "C"
}  // namespace crosstorch::runtime
