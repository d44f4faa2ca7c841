# Nothing is compiled: the library is the Mac's own. With Apple's availability marks on, the headers use only what the
# oldest macOS of the target has of it.
cmake_minimum_required(VERSION 3.21)
project(darwin-libcxx NONE)

set(_LIBCPP_ABI_VERSION 1)
set(_LIBCPP_ABI_NAMESPACE __1)
set(_LIBCPP_HARDENING_MODE_DEFAULT 2)  # None.
set(_LIBCPP_HAS_NO_TIME_ZONE_DATABASE ON)
set(_LIBCPP_PSTL_BACKEND_LIBDISPATCH ON)
configure_file(libcxx/include/__config_site.in headers/__config_site @ONLY)
configure_file(libcxx/vendor/llvm/default_assertion_handler.in headers/__assertion_handler COPYONLY)

# LLVM keeps this list to guard the library's ABI on Apple's systems.
file(GLOB abi_list libcxx/lib/abi/*.abilist)
file(STRINGS "${abi_list}" symbols REGEX "'is_defined': True")
list(TRANSFORM symbols REPLACE ".*'name': ('[^']+').*" "\\1")
list(JOIN symbols ",\n      " symbols)
file(WRITE "${CMAKE_BINARY_DIR}/libc++.1.tbd" "--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos ]
install-name: '/usr/lib/libc++.1.dylib'
exports:
  - targets: [ arm64-macos ]
    symbols: [
      ${symbols} ]
...
")
file(CREATE_LINK libc++.1.tbd "${CMAKE_BINARY_DIR}/libc++.tbd" SYMBOLIC)

install(FILES "${CMAKE_BINARY_DIR}/libc++.1.tbd" "${CMAKE_BINARY_DIR}/libc++.tbd" DESTINATION share/macos/usr/lib)
install(DIRECTORY libcxx/include/ libcxxabi/include/ "${CMAKE_BINARY_DIR}/headers/"
        DESTINATION share/macos/usr/include/c++/v1 PATTERN "*.in" EXCLUDE PATTERN CMakeLists.txt EXCLUDE)
