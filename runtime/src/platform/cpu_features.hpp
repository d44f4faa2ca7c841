// Whether this CPU has the instructions that the compiler was allowed to use.
#pragma once

#include <cstddef>

// Marks a function that runs before the CPU is checked. It must use no floating point, division or atomics, and may
// call only the C and C++ libraries' compiled functions and other functions with this mark.
#ifdef __x86_64__
#define CROSSTORCH_ANY_CPU __attribute__((target("no-sse3,no-popcnt,no-bmi,no-bmi2,no-lzcnt,no-movbe")))
#elif defined(__clang__)
#define CROSSTORCH_ANY_CPU __attribute__((optnone))
#else
#define CROSSTORCH_ANY_CPU __attribute__((optimize("O0")))
#endif

namespace crosstorch::runtime {

// If the CPU lacks instructions, returns false and writes a message that names them. It allocates nothing, and may be
// called before any initialiser has run.
bool cpu_is_sufficient(char* message, std::size_t size);

}  // namespace crosstorch::runtime
