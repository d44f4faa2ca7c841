// The element types of tensors.
#pragma once

#include <array>
#include <cstdint>

namespace crosstorch::runtime {

struct ElementType {
  std::int32_t code;  // The value of c10::ScalarType.
  const char* name;
  std::int32_t size;
};

// clang-format off
#define CROSSTORCH_ELEMENT_TYPES(X) \
  X(0, uint8, 1) X(1, int8, 1) X(2, int16, 2) X(3, int32, 4) X(4, int64, 8) \
  X(5, float16, 2) X(6, float32, 4) X(7, float64, 8) X(9, complex64, 8) X(10, complex128, 16) \
  X(11, bool, 1) X(15, bfloat16, 2) \
  X(23, float8_e5m2, 1) X(24, float8_e4m3fn, 1) X(25, float8_e5m2fnuz, 1) X(26, float8_e4m3fnuz, 1) \
  X(27, uint16, 2) X(28, uint32, 4) X(29, uint64, 8)
// clang-format on

// Defines type_float32 and the like.
#define CROSSTORCH_DEFINE_CODE(code, name, size) inline constexpr std::int32_t type_##name = code;
CROSSTORCH_ELEMENT_TYPES(CROSSTORCH_DEFINE_CODE)
#undef CROSSTORCH_DEFINE_CODE

#define CROSSTORCH_LIST_TYPE(code, name, size) ElementType{code, #name, size},
inline constexpr std::array kElementTypes = {CROSSTORCH_ELEMENT_TYPES(CROSSTORCH_LIST_TYPE)};
#undef CROSSTORCH_LIST_TYPE

// Null for a code that is not in the table.
constexpr const ElementType* find_element_type(std::int32_t code) {
  for (const ElementType& type : kElementTypes) {
    if (type.code == code) return &type;
  }
  return nullptr;
}

}  // namespace crosstorch::runtime
