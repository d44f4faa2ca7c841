// The operator of operators.toml for pooling regions. It takes any strides and returns a new tensor.
#pragma once

#include <cstdint>

struct AtenTensorOpaque;

extern "C" {

int32_t aoti_torch_cpu_roi_pool(AtenTensorOpaque* images, AtenTensorOpaque* regions, double scale, int64_t height,
                                int64_t width, int32_t is_position_sensitive, AtenTensorOpaque** result);

}  // extern "C"
