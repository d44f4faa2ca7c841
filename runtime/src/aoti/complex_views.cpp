// The views through which a complex input or output becomes pairs of real numbers.
#include "aoti/status.hpp"
#include "base/error.hpp"

namespace crosstorch::runtime {
namespace {

Tensor as_pairs(Tensor tensor) {
  require(tensor.type == type_complex64 || tensor.type == type_complex128, "view_as_real needs a complex tensor");
  tensor.type = tensor.type == type_complex64 ? type_float32 : type_float64;
  for (int64_t& stride : tensor.strides) stride *= 2;
  tensor.offset *= 2;
  tensor.sizes.push_back(2);
  tensor.strides.push_back(1);
  return tensor;
}

Tensor as_complex_numbers(Tensor tensor) {
  require((tensor.type == type_float32 || tensor.type == type_float64) && !tensor.sizes.empty() &&
              tensor.sizes.back() == 2 && tensor.strides.back() == 1 && tensor.offset % 2 == 0,
          "view_as_complex needs adjacent pairs of float32 or float64 numbers");
  tensor.type = tensor.type == type_float32 ? type_complex64 : type_complex128;
  tensor.sizes.pop_back();
  tensor.strides.pop_back();
  tensor.offset /= 2;
  for (size_t dim = 0; dim < tensor.sizes.size(); ++dim) {
    require(tensor.strides[dim] % 2 == 0 || tensor.sizes[dim] < 2, "view_as_complex needs even strides");
    tensor.strides[dim] /= 2;
  }
  return tensor;
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): torch's headers declare these functions.
extern "C" {

int32_t aoti_torch_cpu_view_as_real(Tensor* tensor, Tensor** result) {
  return give_new(result, [&] { return as_pairs(*tensor); });
}

int32_t aoti_torch_cpu_view_as_complex(Tensor* tensor, Tensor** result) {
  return give_new(result, [&] { return as_complex_numbers(*tensor); });
}

}  // extern "C"
// NOLINTEND(misc-use-internal-linkage)
}  // namespace crosstorch::runtime
