#include "aoti/box_operators.hpp"

#include "aoti/status.hpp"
#include "kernels/boxes.hpp"

namespace crosstorch::runtime {

extern "C" {

int32_t aoti_torch_cpu_roi_pool(Tensor* images, Tensor* regions, double scale, int64_t height, int64_t width,
                                int32_t is_position_sensitive, Tensor** result) {
  return give_new(result, [&] {
    return roi_pool(current_pool(), *images, *regions,
                    {static_cast<float>(scale), height, width, 0, false, is_position_sensitive != 0});
  });
}

}  // extern "C"
}  // namespace crosstorch::runtime
