// Converts the elements of a data set to the types that the model takes. All pass through double.
#pragma once

#include <span>

#include "crosstorch/model.h"

namespace crosstorch::train {

// float16, float32 or float64.
bool is_float(ct_type type);
// This includes bool.
bool is_integer(ct_type type);

// The type is one of those.
void widen(ct_type type, const unsigned char* elements, std::span<double> values);

// For these two, the type must not be float16. Only integers have values that they cannot hold.
bool can_hold(ct_type type, double value);
void narrow(std::span<const double> values, ct_type type, unsigned char* elements);

}  // namespace crosstorch::train
