// The program train. It is infer under another name, so that a bundle has the model's code only once.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace crosstorch::train {

// A bundle's launcher starts NAME.bin.
bool is_own_name(std::string_view program);

// Returns the exit status, or throws as infer does.
int run(const std::vector<std::string>& words);

}  // namespace crosstorch::train
