// NumPy's .npy files, versions 1 to 3, with elements of one numeric type.
#pragma once

#include <string>
#include <string_view>

#include "array.hpp"

namespace crosstorch::infer {

struct NpyLayout {
  ct_type type;
  bool is_big_endian;
  bool is_fortran_order;
  std::vector<std::int64_t> shape;
  std::size_t offset;  // Of the first element.
};

// Reads the header from the start of a file of `size` bytes. Throws like parse_npy.
NpyLayout parse_npy_layout(std::string_view start, std::uint64_t size);

// Converts Fortran order and big-endian elements. Throws BadInput with a reason such as "it is truncated".
Array parse_npy(std::string_view file);

// The bytes that come before the tensor's elements in its file. Throws if NumPy lacks the tensor's type.
std::string npy_header(const ct_tensor& tensor);

// Whether a file that starts with these bytes has a header from npy_header(), and not from NumPy or another program.
bool has_own_header(std::string_view start);

}  // namespace crosstorch::infer
