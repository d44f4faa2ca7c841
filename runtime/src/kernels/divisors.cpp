#include "kernels/divisors.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {

Tensor greatest_common_divisor(BufferPool* pool, const Tensor& left, const Tensor& right) {
  require(left.type == type_int64 && right.type == type_int64 && left.sizes == right.sizes,
          "gcd needs two int64 tensors of the same sizes");
  Tensor result = contiguous_copy(pool, left);
  const Tensor other = contiguous(pool, right);
  auto* values = reinterpret_cast<int64_t*>(result.data());
  // The magnitude of the lowest int64 fits only an unsigned type.
  const auto magnitude = [](int64_t value) { return value < 0 ? -static_cast<uint64_t>(value) : value; };
  std::transform(values, values + result.numel(), reinterpret_cast<const int64_t*>(other.data()), values,
                 [&](int64_t a, int64_t b) { return static_cast<int64_t>(std::gcd(magnitude(a), magnitude(b))); });
  return result;
}

}  // namespace crosstorch::runtime
