// The runtime's own operators, which operators.toml describes. All take float32 with any strides and return a new
// tensor. An optional tensor is passed as a pointer that may be null.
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

int32_t aoti_torch_cpu_fused_linear(AtenTensorOpaque* input, AtenTensorOpaque* weight, AtenTensorOpaque** bias,
                                    double lowest, double highest, const char* activation, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_fused_attention(AtenTensorOpaque* query, AtenTensorOpaque* key, AtenTensorOpaque* value,
                                       AtenTensorOpaque** mask, int32_t is_causal, double scale,
                                       AtenTensorOpaque** result);

}  // extern "C"
