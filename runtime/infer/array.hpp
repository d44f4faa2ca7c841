// A tensor that owns its elements.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "crosstorch/model.h"

namespace crosstorch::infer {

// The user's arguments or files are wrong, and infer exits with status 2. For other exceptions it exits with 1.
using BadInput = std::invalid_argument;

// The elements are in C order and little-endian, as on every supported CPU.
struct Array {
  Array(ct_type element_type, std::vector<std::int64_t> sizes);

  ct_tensor view() { return {type, shape.size(), shape.data(), bytes.data()}; }

  ct_type type;
  std::vector<std::int64_t> shape;
  std::vector<unsigned char> bytes;
};

std::size_t byte_count(const ct_tensor& tensor);

// As in "float32 [1, 5]".
std::string describe(const ct_tensor& tensor);

// NumPy has no bfloat16, so the files of such tensors hold float32.
Array to_bfloat16(const ct_tensor& floats);
Array to_float32(const ct_tensor& bfloats);

}  // namespace crosstorch::infer
