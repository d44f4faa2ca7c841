// What the kernels that work along a tensor's last dimension share.
#pragma once

#include <cmath>
#include <type_traits>

#include "base/error.hpp"
#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// The elements of a tensor along its last dimension.
template <typename Element>
struct StridedRow {
  Element& operator[](int64_t index) const { return first[index * stride]; }

  Element* first;
  int64_t stride;
};

inline int64_t row_length(const Tensor& tensor) {
  require(!tensor.sizes.empty(), "a tensor has the wrong number of dimensions");
  return tensor.sizes.back();
}

// It is 0 for a tensor without elements.
inline int64_t row_count(const Tensor& tensor) {
  return row_length(tensor) == 0 ? 0 : tensor.numel() / row_length(tensor);
}

// The row of `tensor` at the place that row `number` has in a tensor of these sizes.
template <typename Element>
StridedRow<Element> row_at(const Tensor& tensor, const Shape& sizes, int64_t number) {
  int64_t offset = 0;
  for (size_t dim = sizes.size() - 1; dim-- > 0; number /= sizes[dim]) {
    offset += number % sizes[dim] * tensor.strides[dim];
  }
  return {reinterpret_cast<Element*>(tensor.data()) + offset, tensor.strides.back()};
}

template <typename Element>
StridedRow<Element> row_at(const Tensor& tensor, int64_t number) {
  return row_at<Element>(tensor, tensor.sizes, number);
}

// Calls `body` with a zero of the type. The compiler widens other types to one of these three.
template <typename Body>
void with_wide_type(int32_t type, const Body& body) {
  if (type == type_float32) {
    body(float{});
  } else if (type == type_float64) {
    body(double{});
  } else {
    require(type == type_int64, "only float32, float64 and int64 are supported", Cause::kUnsupported);
    body(int64_t{});
  }
}

// The type in which sums and products are taken. That of integers wraps around.
template <typename Element>
using Wrapping = std::conditional_t<std::is_integral_v<Element>, uint64_t, Element>;

template <typename Element>
bool is_nan(Element value) {
  if constexpr (std::is_floating_point_v<Element>) return std::isnan(value);
  return false;
}

}  // namespace crosstorch::runtime
