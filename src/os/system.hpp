// The calls that Linux and macOS spell differently. linux.cpp and darwin.cpp each define all of them.
#pragma once

#include <sys/stat.h>

#include <array>
#include <cstdint>
#include <ctime>
#include <string>

#include "os/error.hpp"

namespace crosstorch {

inline constexpr const char* kLinux = "linux";
inline constexpr const char* kMacos = "macos";
inline constexpr const char* kAndroid = "android";

std::string host_os();
fs::path own_executable();
char** own_environment();

// These respect a container's limits.
int usable_cores();
std::int64_t free_memory_mb();

// Both ends close on exec.
std::array<int, 2> make_pipe();
// Likewise. Unlike a pipe, a socket can be written to without the risk of SIGPIPE, by send with MSG_NOSIGNAL.
std::array<int, 2> make_socket_pair();
// For a child, between fork and exec. Only Linux can do it.
void stop_with_parent();
// Of rusage's ru_maxrss.
double resident_mb(long amount);

// In one step. False, with errno set, if that failed.
bool swap_paths(const fs::path& left, const fs::path& right);
std::timespec modified(const struct stat& status);

}  // namespace crosstorch
