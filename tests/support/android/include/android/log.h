// A STAND-IN: as much of Android's log as the packages use.
#pragma once

#include <stdarg.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  ANDROID_LOG_VERBOSE = 2,
  ANDROID_LOG_DEBUG,
  ANDROID_LOG_INFO,
  ANDROID_LOG_WARN,
  ANDROID_LOG_ERROR,
  ANDROID_LOG_FATAL
};

int __android_log_print(int priority, const char* tag, const char* format, ...);
int __android_log_vprint(int priority, const char* tag, const char* format, va_list arguments);
int __android_log_write(int priority, const char* tag, const char* text);

#ifdef __cplusplus
}
#endif
