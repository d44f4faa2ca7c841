// NumPy's .npy files, versions 1 to 3, with elements of one numeric type.
#pragma once

#include <string>
#include <string_view>

#include "array.hpp"

namespace crosstorch::infer {

// Converts Fortran order and big-endian elements. Throws BadInput with a reason such as "it is truncated".
Array parse_npy(std::string_view file);

// The bytes that come before the tensor's elements in its file. Throws if NumPy lacks the tensor's type.
std::string npy_header(const ct_tensor& tensor);

// Whether a file that starts with these bytes has a header from npy_header(), and not from NumPy or another program.
bool has_own_header(std::string_view start);

}  // namespace crosstorch::infer
