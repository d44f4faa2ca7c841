#include <png.h>

unsigned png_release(void) { return png_access_version_number(); }
