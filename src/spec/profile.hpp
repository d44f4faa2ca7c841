// How a package's own code is compiled.
#pragma once

namespace crosstorch {

inline constexpr const char* kRelease = "release";
inline constexpr const char* kRelWithDebInfo = "relwithdebinfo";
inline constexpr const char* kDebug = "debug";

// Where a sysroot keeps the sources that debug information names, in a folder for each package.
inline constexpr const char* kDebugSources = "usr/src/debug";
// Beside a library, the folder of its debug file. gdb looks there unasked.
inline constexpr const char* kDebugFiles = ".debug";

}  // namespace crosstorch
