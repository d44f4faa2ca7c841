// Conversion between element types.
#pragma once

#include <cstdint>

namespace crosstorch::runtime {

// Converts one element as torch does. Both types must be in the table of element types. A floating-point value that no
// integer of 64 bits can hold, for which torch's result depends on the CPU, converts as the lowest int64 does.
void convert(void* to, std::int32_t to_type, const void* from, std::int32_t from_type);

}  // namespace crosstorch::runtime
