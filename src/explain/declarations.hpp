// Lists what a C++ header declares, by reading its tokens. Macros are not expanded.
#pragma once

#include "os/text.hpp"

namespace crosstorch {

// Returns the qualified names of the namespaces, and of the classes, enumerations, enumerators, functions and type
// aliases that are members of a namespace. A class that is only declared is left out.
Strings declared_names(std::string header);

}  // namespace crosstorch
