#include <png.h>

// NOLINTNEXTLINE(misc-use-internal-linkage): the test calls it from Python.
unsigned png_release(void) { return png_access_version_number(); }
