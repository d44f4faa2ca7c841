// The generated code trusts its inputs, so every call is checked here first.
#pragma once

#include <span>

#include "crosstorch/model.h"
#include "model/compiled.hpp"

namespace crosstorch::runtime {

// Returns the variant that runs these inputs, or throws an Error that says why the entry point does not take them.
const compiled::Variant& check_inputs(const compiled::Entry& entry, std::span<const ct_tensor> inputs);

// Two parts of that check.
void check_input_count(std::span<const compiled::Input> inputs, std::size_t count);
void check_input(const compiled::Input& input, const ct_tensor& tensor);

[[noreturn]] void refuse_overlap(const compiled::Input& written, const compiled::Input& other);

}  // namespace crosstorch::runtime
