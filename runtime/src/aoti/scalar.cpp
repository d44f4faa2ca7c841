// Conversions between numbers and tensors of one element.
#include <cstring>

#include "aoti/status.hpp"
#include "base/error.hpp"
#include "tensor/conversion.hpp"

namespace c10 {
struct BFloat16;
struct Half;
template <typename Part>
struct complex;  // NOLINT(readability-identifier-naming): torch chose the name.
}  // namespace c10

namespace crosstorch::runtime {
namespace {

int32_t give_item(const Tensor& tensor, int32_t type, void* result) {
  return guarded([&] {
    require(tensor.numel() == 1, "the tensor does not have exactly one element");
    convert(result, type, tensor.data(), tensor.type);
  });
}

int32_t give_scalar(const void* value, int32_t type, Tensor** result) {
  return give_new(result, [&] {
    Tensor scalar = empty(current_pool(), {}, type);
    std::memcpy(scalar.data(), value, element_size(type));
    return scalar;
  });
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage,bugprone-macro-parentheses): torch's headers declare these functions.

// A function takes this as it takes a c10::complex.
template <typename Part>
struct alignas(2 * sizeof(Part)) ComplexArgument {
  Part real;
  Part imaginary;
};

extern "C" {

#define CROSSTORCH_DEFINE_ITEM(name, Value) \
  int32_t aoti_torch_item_##name(Tensor* tensor, Value* result) { return give_item(*tensor, type_##name, result); }
#define CROSSTORCH_DEFINE_SCALAR(name, Value)                                \
  CROSSTORCH_DEFINE_ITEM(name, Value)                                        \
  int32_t aoti_torch_scalar_to_tensor_##name(Value value, Tensor** result) { \
    return give_scalar(&value, type_##name, result);                         \
  }
CROSSTORCH_DEFINE_SCALAR(bool, bool)
CROSSTORCH_DEFINE_SCALAR(uint8, uint8_t)
CROSSTORCH_DEFINE_SCALAR(uint16, uint16_t)
CROSSTORCH_DEFINE_SCALAR(uint32, uint32_t)
CROSSTORCH_DEFINE_SCALAR(uint64, uint64_t)
CROSSTORCH_DEFINE_SCALAR(int8, int8_t)
CROSSTORCH_DEFINE_SCALAR(int16, int16_t)
CROSSTORCH_DEFINE_SCALAR(int32, int32_t)
CROSSTORCH_DEFINE_SCALAR(int64, int64_t)
CROSSTORCH_DEFINE_SCALAR(float32, float)
CROSSTORCH_DEFINE_SCALAR(float64, double)
CROSSTORCH_DEFINE_ITEM(float16, c10::Half)
CROSSTORCH_DEFINE_ITEM(bfloat16, c10::BFloat16)
CROSSTORCH_DEFINE_ITEM(complex64, c10::complex<float>)
CROSSTORCH_DEFINE_ITEM(complex128, c10::complex<double>)
#undef CROSSTORCH_DEFINE_SCALAR
#undef CROSSTORCH_DEFINE_ITEM

}  // extern "C"

// These have other names in C++, because their declarations in torch's headers have torch's own complex type.
int32_t tensor_of(ComplexArgument<float> value, Tensor** result) asm("aoti_torch_scalar_to_tensor_complex64");
int32_t tensor_of(ComplexArgument<double> value, Tensor** result) asm("aoti_torch_scalar_to_tensor_complex128");

int32_t tensor_of(ComplexArgument<float> value, Tensor** result) { return give_scalar(&value, type_complex64, result); }
int32_t tensor_of(ComplexArgument<double> value, Tensor** result) {
  return give_scalar(&value, type_complex128, result);
}
// NOLINTEND(misc-use-internal-linkage,bugprone-macro-parentheses)

}  // namespace crosstorch::runtime
