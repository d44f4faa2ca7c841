// The functions that create, view, copy and describe tensors.
#include <cmath>
#include <string_view>

#include "check.hpp"
#include "side.hpp"

namespace {

Sizes any_sizes(Side& side, int64_t least = 1) {
  Sizes sizes(side.between(0, 4));
  for (int64_t& size : sizes) size = side.between(least, 5);
  return sizes;
}

template <typename Value>
void record_property(Side& side, int32_t (*get)(Handle, Value*), Handle tensor) {
  Value value{};
  require_success("a query", get(tensor, &value));
  side.record(static_cast<double>(value));
}

void constants(Side& side) {
  for (auto dtype : {FUNCTION(side, aoti_torch_dtype_uint8), FUNCTION(side, aoti_torch_dtype_int8),
                     FUNCTION(side, aoti_torch_dtype_int16), FUNCTION(side, aoti_torch_dtype_int32),
                     FUNCTION(side, aoti_torch_dtype_int64), FUNCTION(side, aoti_torch_dtype_uint16),
                     FUNCTION(side, aoti_torch_dtype_uint32), FUNCTION(side, aoti_torch_dtype_uint64),
                     FUNCTION(side, aoti_torch_dtype_float16), FUNCTION(side, aoti_torch_dtype_bfloat16),
                     FUNCTION(side, aoti_torch_dtype_float32), FUNCTION(side, aoti_torch_dtype_float64),
                     FUNCTION(side, aoti_torch_dtype_complex64), FUNCTION(side, aoti_torch_dtype_complex128),
                     FUNCTION(side, aoti_torch_dtype_bool), FUNCTION(side, aoti_torch_dtype_float8_e5m2),
                     FUNCTION(side, aoti_torch_dtype_float8_e4m3fn), FUNCTION(side, aoti_torch_dtype_float8_e5m2fnuz),
                     FUNCTION(side, aoti_torch_dtype_float8_e4m3fnuz)}) {
    side.record(dtype());
    side.record(static_cast<double>(FUNCTION(side, aoti_torch_dtype_element_size)(dtype())));
  }
  for (auto constant :
       {FUNCTION(side, aoti_torch_device_type_cpu), FUNCTION(side, aoti_torch_device_type_cuda),
        FUNCTION(side, aoti_torch_device_type_xpu), FUNCTION(side, aoti_torch_device_type_mps),
        FUNCTION(side, aoti_torch_device_type_mtia), FUNCTION(side, aoti_torch_device_type_privateuse1),
        FUNCTION(side, aoti_torch_layout_strided), FUNCTION(side, aoti_torch_memory_format_contiguous_format),
        FUNCTION(side, aoti_torch_memory_format_preserve_format),
        FUNCTION(side, aoti_torch_memory_format_channels_last),
        FUNCTION(side, aoti_torch_memory_format_channels_last_3d)}) {
    side.record(constant());
  }
  FUNCTION(side, aoti_torch_grad_mode_set_enabled)(false);
  side.record(FUNCTION(side, aoti_torch_grad_mode_is_enabled)() ? 1 : 0);
}

void properties(Side& side) {
  const Sizes sizes = any_sizes(side, 0);
  Handle tensor = side.tensor(sizes);
  side.record(tensor);
  side.record(side.strides(tensor));
  record_property(side, FUNCTION(side, aoti_torch_get_numel), tensor);
  record_property(side, FUNCTION(side, aoti_torch_get_dtype), tensor);
  record_property(side, FUNCTION(side, aoti_torch_get_storage_offset), tensor);
  record_property(side, FUNCTION(side, aoti_torch_get_storage_size), tensor);
  record_property(side, FUNCTION(side, aoti_torch_get_device_type), tensor);
  record_property(side, FUNCTION(side, aoti_torch_get_device_index), tensor);
  record_property(side, FUNCTION(side, aoti_torch_get_layout), tensor);
  record_property(side, FUNCTION(side, aoti_torch_is_contiguous), tensor);
  record_property(side, FUNCTION(side, aoti_torch_is_defined), tensor);
  for (int64_t dim = -std::ssize(sizes); dim < std::ssize(sizes); ++dim) {
    Sizes entries(2);
    CALL(side, aoti_torch_get_size, tensor, dim, entries.data());
    CALL(side, aoti_torch_get_stride, tensor, dim, entries.data() + 1);
    side.record(entries);
  }
}

// A view of a view adds up the offsets, and a write through it reaches the first tensor.
void views(Side& side) {
  const Sizes whole = {2000};
  const Sizes step = {1};
  std::vector<float> memory(2010);
  Handle base = nullptr;
  CALL(side, aoti_torch_create_tensor_from_blob_v2, memory.data(), 1, whole.data(), step.data(), side.between(0, 9),
       aoti_torch_dtype_float32(), 0, -1, &base, aoti_torch_layout_strided(), nullptr, 0);
  Handle view = side.keep(base);
  for (int level = 0; level < 2; ++level) {
    const Sizes sizes = {side.between(1, 5), side.between(1, 5), side.between(1, 5)};
    CALL(side, aoti_torch__reinterpret_tensor, view, 3, sizes.data(), side.any_strides(sizes).data(),
         side.between(0, 50), &view);
    side.keep(view);
  }
  CALL(side, aoti_torch_new_tensor_handle, view, &view);
  CALL(side, aoti_torch_assign_tensors_out, side.keep(view), &view);
  CALL(side, aoti_torch_copy_, side.keep(view), side.tensor(side.sizes(view)), 0);
  side.record(base);
}

void copies(Side& side) {
  const Sizes sizes = any_sizes(side, 0);
  Sizes fewer(sizes.begin() + side.between(0, std::ssize(sizes)), sizes.end());
  for (int64_t& size : fewer) size = side.either() ? size : 1;
  Handle destination = side.tensor(sizes);
  CALL(side, aoti_torch_copy_, destination, side.tensor(side.either() ? sizes : fewer), 0);
  side.record(destination);
}

// A wrapper with torch.cond or while_loop fills a handle that it made earlier.
void assignments(Side& side) {
  Handle later = nullptr;
  CALL(side, aoti_torch_new_uninitialized_tensor, &later);
  record_property(side, FUNCTION(side, aoti_torch_is_defined), side.keep(later));
  CALL(side, aoti_torch_assign_tensors, side.expanded(side.tensor({4, 6}), {4, 6}), later);
  side.record(later);
  Handle view = nullptr;
  CALL(side, aoti_torch_as_strided, later, Sizes{3, 2}.data(), Sizes{1, 7}.data(), &view);
  side.record(side.keep(view));
  for (const int32_t type : {aoti_torch_dtype_int32(), aoti_torch_dtype_uint8(), aoti_torch_dtype_complex64()}) {
    CALL(side, aoti_torch_cpu_view_dtype, later, type, &view);
    side.record(side.sizes(side.keep(view)));
    side.record(side.strides(view));
    side.record(side.data(view) == side.data(later) ? 1 : 0);
  }
}

void clones(Side& side) {
  Handle tensor = side.tensor(any_sizes(side, 2));
  for (auto clone : {FUNCTION(side, aoti_torch_clone), FUNCTION(side, aoti_torch_clone_preserve_strides)}) {
    Handle copy = nullptr;
    require_success("a clone", clone(tensor, &copy));
    side.record(side.keep(copy));
    side.record(side.strides(copy));
    side.for_each(copy, [](float& value) { value = 0; });
    side.record(tensor);
  }
}

void checks(Side& side) {
  try {
    FUNCTION(side, aoti_torch_check)(side.either(), "kernel", "file", 1, "index out of bounds");
    side.record(0.0);
  } catch (const std::exception& error) {
    side.record(std::string_view(error.what()).starts_with("index out of bounds") ? 1 : 2);
  }
}

}  // namespace

void test_tensor() {
  compare("constants", 1, constants);
  compare("properties", 200, properties);
  compare("views", 30, views);
  compare("copies", 200, copies);
  compare("assignments", 2, assignments);
  compare("clones", 100, clones);
  compare("checks", 6, checks);
}
