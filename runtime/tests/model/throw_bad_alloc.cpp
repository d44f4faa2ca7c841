#include <new>

extern "C" void throw_bad_alloc() { throw std::bad_alloc(); }  // NOLINT(misc-use-internal-linkage): C calls it.
