// The numbers of torch's element types, devices and layouts, and the checks that generated code makes.
#include "base/element_type.hpp"
#include "base/error.hpp"

namespace crosstorch::runtime {

// NOLINTBEGIN(misc-use-internal-linkage): torch's headers declare these functions.
extern "C" {

#define CROSSTORCH_DEFINE_TYPE(code, name, size) \
  int32_t aoti_torch_dtype_##name() { return code; }
CROSSTORCH_ELEMENT_TYPES(CROSSTORCH_DEFINE_TYPE)
#undef CROSSTORCH_DEFINE_TYPE

size_t aoti_torch_dtype_element_size(int32_t type) {
  return find_element_type(type) == nullptr ? 0 : find_element_type(type)->size;
}

// Generated code compares its own device with each of the others.
int32_t aoti_torch_device_type_cpu() { return 0; }
int32_t aoti_torch_device_type_cuda() { return 1; }
int32_t aoti_torch_device_type_xpu() { return 12; }
int32_t aoti_torch_device_type_mps() { return 13; }
int32_t aoti_torch_device_type_mtia() { return 19; }
int32_t aoti_torch_device_type_privateuse1() { return 20; }

int32_t aoti_torch_layout_strided() { return 0; }

int32_t aoti_torch_memory_format_contiguous_format() { return 0; }
int32_t aoti_torch_memory_format_preserve_format() { return 1; }
int32_t aoti_torch_memory_format_channels_last() { return 2; }
int32_t aoti_torch_memory_format_channels_last_3d() { return 3; }

// The runtime has no autograd, so there is no mode to set.
bool aoti_torch_grad_mode_is_enabled() { return false; }
void aoti_torch_grad_mode_set_enabled(bool /*enabled*/) {}

// Generated kernels call this when a check fails, as for an index that is out of range.
void aoti_torch_check(bool condition, const char* /*function*/, const char* /*file*/, uint32_t /*line*/,
                      const char* message) {
  require(condition, message);
}

// The library never prints.
void aoti_torch_warn(const char* /*function*/, const char* /*file*/, uint32_t /*line*/, const char* /*message*/) {}

}  // extern "C"
// NOLINTEND(misc-use-internal-linkage)
}  // namespace crosstorch::runtime
