#include "array.hpp"

#include <cstring>

namespace crosstorch::infer {

Array::Array(ct_type element_type, std::vector<std::int64_t> sizes) : type(element_type), shape(std::move(sizes)) {
  const std::size_t count = byte_count(view());
  bytes.reserve(count + 64);  // Some kernels of libtorch read a little past the end of a tensor.
  bytes.resize(count);
}

std::size_t byte_count(const ct_tensor& tensor) {
  std::size_t count = ct_type_size(tensor.type);
  for (std::size_t i = 0; i < tensor.rank; ++i) count *= tensor.shape[i];
  return count;
}

std::string describe(const ct_tensor& tensor) {
  std::string shape;
  for (std::size_t i = 0; i < tensor.rank; ++i) shape += (i == 0 ? "" : ", ") + std::to_string(tensor.shape[i]);
  return ct_type_name(tensor.type) + (" [" + shape + "]");
}

Array to_bfloat16(const ct_tensor& floats) {
  Array result(CT_BFLOAT16, {floats.shape, floats.shape + floats.rank});
  for (std::size_t i = 0; i < result.bytes.size() / 2; ++i) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, static_cast<const char*>(floats.data) + (4 * i), 4);
    const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
    // A tie rounds to the even neighbour, as in torch.
    const std::uint16_t rounded = is_nan ? 0x7fc0U : (bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16;
    std::memcpy(&result.bytes[2 * i], &rounded, 2);
  }
  return result;
}

Array to_float32(const ct_tensor& bfloats) {
  Array result(CT_FLOAT32, {bfloats.shape, bfloats.shape + bfloats.rank});
  for (std::size_t i = 0; i < result.bytes.size() / 4; ++i) {
    std::memcpy(&result.bytes[(4 * i) + 2], static_cast<const char*>(bfloats.data) + (2 * i), 2);
  }
  return result;
}

}  // namespace crosstorch::infer
