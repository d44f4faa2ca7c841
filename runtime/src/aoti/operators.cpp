// The operators of operators.toml.
#include "aoti/operators.hpp"

#include "aoti/status.hpp"
#include "base/error.hpp"
#include "kernels/attention.hpp"
#include "kernels/boxes.hpp"
#include "kernels/convolution.hpp"
#include "kernels/fourier.hpp"
#include "kernels/indexing.hpp"
#include "kernels/linear.hpp"
#include "kernels/matmul.hpp"
#include "kernels/resize.hpp"
#include "kernels/scan.hpp"
#include "kernels/sorting.hpp"

namespace crosstorch::runtime {
namespace {

// Checks that the tensors, of which some may be null, are float32.
Context& context_for(std::initializer_list<const Tensor*> tensors) {
  require(current_context() != nullptr, "an operator was called outside Executor::run", Cause::kBadArgument);
  for (const Tensor* tensor : tensors) {
    if (tensor != nullptr) tensor->floats();
  }
  return *current_context();
}

const Tensor* optional_tensor(Tensor* const* handle) { return handle == nullptr ? nullptr : *handle; }

ConvolutionOptions::Pair pair_of(const int64_t* values, int64_t count) {
  require(count == 1 || count == 2, "only convolutions in one or two dimensions are supported", Cause::kUnsupported);
  return {values[0], values[count - 1]};
}

Activation activation_of(double lowest, double highest, const char* function) {
  return {{static_cast<float>(lowest), static_cast<float>(highest)}, function};
}

int32_t give_product(Tensor* output, Tensor* addend, Tensor* left, Tensor* right, double beta, double alpha) {
  return guarded(
      [&] { matmul(context_for({output, addend, left, right}), *output, addend, *left, *right, beta, alpha); });
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): torch's headers declare some of these functions.
extern "C" {

int32_t aoti_torch_cpu_fused_convolution(Tensor* input, Tensor* weight, Tensor** bias, const int64_t* stride,
                                         int64_t stride_count, const int64_t* padding, int64_t padding_count,
                                         const int64_t* dilation, int64_t dilation_count, int32_t transposed,
                                         const int64_t* output_padding, int64_t output_padding_count, int64_t groups,
                                         double lowest, double highest, const char* activation, Tensor** result) {
  return give_new(result, [&] {
    const ConvolutionOptions options{
        .stride = pair_of(stride, stride_count),
        .padding = pair_of(padding, padding_count),
        .dilation = pair_of(dilation, dilation_count),
        .is_transposed = transposed != 0,
        .output_padding = transposed != 0 ? pair_of(output_padding, output_padding_count) : ConvolutionOptions::Pair{},
        .groups = groups};
    return convolution(context_for({input, optional_tensor(bias)}), *input, *weight, optional_tensor(bias), options,
                       activation_of(lowest, highest, activation));
  });
}

int32_t aoti_torch_cpu_residual_convolution(Tensor* input, Tensor* weight, Tensor** bias, const int64_t* stride,
                                            int64_t stride_count, const int64_t* padding, int64_t padding_count,
                                            const int64_t* dilation, int64_t dilation_count, Tensor* addend,
                                            double lowest, double highest, const char* activation, Tensor** result) {
  return give_new(result, [&] {
    const ConvolutionOptions options{.stride = pair_of(stride, stride_count),
                                     .padding = pair_of(padding, padding_count),
                                     .dilation = pair_of(dilation, dilation_count),
                                     .is_transposed = false,
                                     .output_padding = {},
                                     .groups = 1};
    return convolution(context_for({input, optional_tensor(bias), addend}), *input, *weight, optional_tensor(bias),
                       options, activation_of(lowest, highest, activation), addend);
  });
}

int32_t aoti_torch_cpu_fused_linear(Tensor* input, Tensor* weight, Tensor** bias, double lowest, double highest,
                                    const char* activation, Tensor** result) {
  return give_new(result, [&] {
    return linear(context_for({input, optional_tensor(bias)}), *input, *weight, optional_tensor(bias),
                  activation_of(lowest, highest, activation));
  });
}

int32_t aoti_torch_cpu_fused_attention(Tensor* query, Tensor* key, Tensor* value, Tensor** mask, int32_t is_causal,
                                       double scale, Tensor** result) {
  return give_new(result, [&] {
    return attention(context_for({query, key, value, optional_tensor(mask)}), *query, *key, *value,
                     optional_tensor(mask), is_causal != 0, static_cast<float>(scale));
  });
}

int32_t aoti_torch_cpu_argsort_rows(Tensor* input, int32_t is_descending, Tensor** result) {
  return give_new(result, [&] { return argsort_rows(current_pool(), *input, is_descending != 0); });
}

int32_t aoti_torch_cpu_topk_rows(Tensor* input, int64_t count, int32_t is_largest, int32_t is_sorted, Tensor** result) {
  return give_new(result, [&] { return topk_rows(current_pool(), *input, count, is_largest != 0, is_sorted != 0); });
}

int32_t aoti_torch_cpu_search_rows(Tensor* sorted, Tensor* values, int32_t is_right, Tensor** result) {
  return give_new(result, [&] { return search_rows(current_pool(), *sorted, *values, is_right != 0); });
}

int32_t aoti_torch_cpu_scan_rows(Tensor* input, int32_t is_product, Tensor** result) {
  return give_new(result, [&] { return scan_rows(current_pool(), *input, is_product != 0); });
}

int32_t aoti_torch_cpu_scatter_rows(Tensor* input, Tensor* index, Tensor* source, const char* reduction,
                                    int32_t includes_input, Tensor** result) {
  return give_new(
      result, [&] { return scatter_rows(current_pool(), *input, *index, *source, reduction, includes_input != 0); });
}

int32_t aoti_torch_cpu_nonzero_indices(Tensor* mask, Tensor** result) {
  return give_new(result, [&] { return nonzero_indices(current_pool(), *mask); });
}

int32_t aoti_torch_cpu_nms(Tensor* boxes, Tensor* scores, double threshold, Tensor** result) {
  return give_new(result, [&] { return nms(current_pool(), *boxes, *scores, threshold); });
}

int32_t aoti_torch_cpu_roi_align(Tensor* images, Tensor* regions, double scale, int64_t height, int64_t width,
                                 int64_t samples, int32_t is_aligned, int32_t is_position_sensitive, Tensor** result) {
  return give_new(result, [&] {
    return roi_align(current_pool(), *images, *regions,
                     {static_cast<float>(scale), height, width, samples, is_aligned != 0, is_position_sensitive != 0});
  });
}

int32_t aoti_torch_cpu_resize_antialiased(Tensor* input, int64_t size, const char* filter, int32_t aligns_corners,
                                          double factor, Tensor** result) {
  return give_new(
      result, [&] { return resize_antialiased(current_pool(), *input, {size, filter, aligns_corners != 0, factor}); });
}

int32_t aoti_torch_cpu_fourier_transform(Tensor* input, int32_t is_inverse, Tensor** result) {
  return give_new(result, [&] { return fourier_transform(current_pool(), *input, is_inverse != 0); });
}

int32_t aoti_torch_cpu_mm_out(Tensor* output, Tensor* left, Tensor* right) {
  return give_product(output, nullptr, left, right, 0, 1);
}

int32_t aoti_torch_cpu_bmm_out(Tensor* output, Tensor* left, Tensor* right) {
  return give_product(output, nullptr, left, right, 0, 1);
}

int32_t aoti_torch_cpu_addmm_out(Tensor* output, Tensor* addend, Tensor* left, Tensor* right, double beta,
                                 double alpha) {
  return give_product(output, addend, left, right, beta, alpha);
}

int32_t aoti_torch_cpu_baddbmm_out(Tensor* output, Tensor* addend, Tensor* left, Tensor* right, double beta,
                                   double alpha) {
  return give_product(output, addend, left, right, beta, alpha);
}

}  // extern "C"
// NOLINTEND(misc-use-internal-linkage)
}  // namespace crosstorch::runtime
