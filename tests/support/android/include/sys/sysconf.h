// A STAND-IN. glibc has its content in another header.
#include <unistd.h>
