// Precompiled for the files that write x86 kernels.
#include "cpu/x64/jit_generator.hpp"
#include "primitive.hpp"
