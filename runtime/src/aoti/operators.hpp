// The runtime's own operators, which operators.toml describes. All take any strides and return a new tensor.
// An optional tensor is passed as a pointer that may be null.
#pragma once

#include <cstdint>

struct AtenTensorOpaque;

extern "C" {

int32_t aoti_torch_cpu_fused_convolution(AtenTensorOpaque* input, AtenTensorOpaque* weight, AtenTensorOpaque** bias,
                                         const int64_t* stride, int64_t stride_count, const int64_t* padding,
                                         int64_t padding_count, const int64_t* dilation, int64_t dilation_count,
                                         int32_t transposed, const int64_t* output_padding,
                                         int64_t output_padding_count, int64_t groups, double lowest, double highest,
                                         const char* activation, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_residual_convolution(AtenTensorOpaque* input, AtenTensorOpaque* weight, AtenTensorOpaque** bias,
                                            const int64_t* stride, int64_t stride_count, const int64_t* padding,
                                            int64_t padding_count, const int64_t* dilation, int64_t dilation_count,
                                            AtenTensorOpaque* addend, double lowest, double highest,
                                            const char* activation, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_fused_linear(AtenTensorOpaque* input, AtenTensorOpaque* weight, AtenTensorOpaque** bias,
                                    double lowest, double highest, const char* activation, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_fused_attention(AtenTensorOpaque* query, AtenTensorOpaque* key, AtenTensorOpaque* value,
                                       AtenTensorOpaque** mask, int32_t is_causal, double scale,
                                       AtenTensorOpaque** result);

int32_t aoti_torch_cpu_argsort_rows(AtenTensorOpaque* input, int32_t is_descending, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_topk_rows(AtenTensorOpaque* input, int64_t count, int32_t is_largest, int32_t is_sorted,
                                 AtenTensorOpaque** result);

int32_t aoti_torch_cpu_search_rows(AtenTensorOpaque* sorted, AtenTensorOpaque* values, int32_t is_right,
                                   AtenTensorOpaque** result);

int32_t aoti_torch_cpu_scan_rows(AtenTensorOpaque* input, int32_t is_product, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_scatter_rows(AtenTensorOpaque* input, AtenTensorOpaque* index, AtenTensorOpaque* source,
                                    const char* reduction, int32_t includes_input, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_nonzero_indices(AtenTensorOpaque* mask, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_nms(AtenTensorOpaque* boxes, AtenTensorOpaque* scores, double threshold,
                           AtenTensorOpaque** result);

int32_t aoti_torch_cpu_roi_align(AtenTensorOpaque* images, AtenTensorOpaque* regions, double scale, int64_t height,
                                 int64_t width, int64_t samples, int32_t is_aligned, int32_t is_position_sensitive,
                                 AtenTensorOpaque** result);

int32_t aoti_torch_cpu_resize_antialiased(AtenTensorOpaque* input, int64_t size, const char* filter,
                                          int32_t aligns_corners, double factor, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_fourier_transform(AtenTensorOpaque* input, int32_t is_inverse, AtenTensorOpaque** result);

}  // extern "C"
