# The SDK's packages are in a root of their own, beside the system's.
set(CMAKE_LIBRARY_ARCHITECTURE @triple@)
list(PREPEND CMAKE_FIND_ROOT_PATH "${CMAKE_CURRENT_LIST_DIR}/sysroot")
# The system has a zlib too, for one, and would otherwise be searched first.
list(PREPEND CMAKE_PREFIX_PATH "${CMAKE_CURRENT_LIST_DIR}/sysroot/usr")
foreach(crosstorch_language C CXX OBJC OBJCXX ASM)
  list(PREPEND CMAKE_${crosstorch_language}_STANDARD_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_LIST_DIR}/sysroot/usr/include")
endforeach()
set(crosstorch_libraries "${CMAKE_CURRENT_LIST_DIR}/sysroot/usr/lib/@triple@")

# Programs come from the build machine; all else comes from those two roots.
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_PATH} "")
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${CMAKE_CURRENT_LIST_DIR}/sysroot")
set(ENV{PKG_CONFIG_LIBDIR} "${crosstorch_libraries}/pkgconfig")
