// Reads the binaries of a product for a system that supplies its own C library.
#pragma once

#include "sdk/sdk.hpp"

namespace crosstorch {

// Throws unless each binary in the folder needs only the system's libraries, is signed if it is Mach-O, and loads with
// 16 KB pages if it is ELF.
void audit_product(const fs::path& folder, const Sdk& sdk);

}  // namespace crosstorch
