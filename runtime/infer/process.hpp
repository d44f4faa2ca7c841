// What a program knows about its own process. Each system has its own calls for that.
#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <string>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

// Makes the loader call `function` before the initialisers that may use the target's instructions. Only glibc is ready
// for calls before its own initialiser, and only there can a program have libraries with such initialisers.
#ifdef __GLIBC__
#define CROSSTORCH_CALL_FIRST(function) \
  [[gnu::used, gnu::section(".preinit_array")]] void (*const kCalledFirst)() = function
#else
#define CROSSTORCH_CALL_FIRST(function)                       \
  [[gnu::constructor(101)]] void call_first() { function(); } \
  static_assert(true)
#endif

namespace crosstorch::infer {

inline std::string program_path() {
  char path[PATH_MAX];
#ifdef __APPLE__
  char started[PATH_MAX];
  std::uint32_t size = sizeof started;
  return _NSGetExecutablePath(started, &size) == 0 && realpath(started, path) != nullptr ? path : "";
#else
  const ssize_t length = readlink("/proc/self/exe", path, sizeof path);
  if (length > 0) return {path, static_cast<std::size_t>(length)};
#ifdef __GLIBC__
  // A root may lack /proc. AT_EXECFN is no alternative: glibc before 2.36 loses it on Arm when a launcher starts it.
  return program_invocation_name;
#else
  return "";
#endif
#endif
}

// The most memory that has been resident at one time, in millions of bytes.
inline double peak_megabytes() {
#ifdef __APPLE__
  constexpr double kUnitBytes = 1;
#else
  constexpr double kUnitBytes = 1024;
#endif
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * kUnitBytes / 1e6;
}

}  // namespace crosstorch::infer
