// The check that a weights file belongs to the compiled code.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "model/compiled.hpp"

namespace crosstorch::runtime {

// Reads only the header, so that opening a model does not read all its weights. `subject` names the file in a message.
void check_weights(std::span<const std::byte> file, const compiled::WeightsHeader& expected,
                   const std::string& subject);

}  // namespace crosstorch::runtime
