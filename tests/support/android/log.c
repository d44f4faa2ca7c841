// A STAND-IN for liblog, which drops what it is given.
#include "include/android/log.h"

// NOLINTBEGIN(bugprone-reserved-identifier,misc-unused-parameters,readability-identifier-naming)
int __android_log_print(int priority, const char* tag, const char* format, ...) { return 1; }
int __android_log_vprint(int priority, const char* tag, const char* format, va_list arguments) { return 1; }
int __android_log_write(int priority, const char* tag, const char* text) { return 1; }
// NOLINTEND(bugprone-reserved-identifier,misc-unused-parameters,readability-identifier-naming)
