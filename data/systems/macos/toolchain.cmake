# Written by crosstorch. Use it as: cmake --toolchain <this file>
# Every path but that of Apple's SDK is relative to this file, so its folder can be moved.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 20)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_OSX_ARCHITECTURES arm64 CACHE STRING "")
set(CMAKE_OSX_DEPLOYMENT_TARGET @os_version@ CACHE STRING "")

# The system's headers and stubs: those that it was built with, or else this Mac's.
set(crosstorch_system "@kit@")
if(NOT crosstorch_system)
  set(crosstorch_system "${CMAKE_CURRENT_LIST_DIR}/sysroot/usr/share/macos")
elseif(CMAKE_HOST_APPLE AND NOT EXISTS "${crosstorch_system}")
  execute_process(COMMAND xcrun --sdk macosx --show-sdk-path OUTPUT_VARIABLE crosstorch_system
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
set(CMAKE_OSX_SYSROOT "${crosstorch_system}" CACHE PATH "")
set(CMAKE_FIND_ROOT_PATH "${crosstorch_system}")
set(CMAKE_FIND_FRAMEWORK LAST)

@packages@
@compiler@
set(CMAKE_OBJC_COMPILER "${CMAKE_C_COMPILER}")
set(CMAKE_OBJCXX_COMPILER "${CMAKE_CXX_COMPILER}")
foreach(crosstorch_language C CXX OBJC OBJCXX ASM)
  set(CMAKE_${crosstorch_language}_COMPILER_TARGET @triple@@os_version@)
  set(CMAKE_${crosstorch_language}_FLAGS_INIT @cpu_flags@)
endforeach()
set(crosstorch_linker "")
if(NOT CMAKE_HOST_APPLE)
  set(crosstorch_linker "-fuse-ld=lld ")
  find_program(CMAKE_AR NAMES llvm-ar@llvm_suffix@ llvm-ar NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  find_program(CMAKE_RANLIB NAMES llvm-ranlib@llvm_suffix@ llvm-ranlib NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  find_program(CMAKE_INSTALL_NAME_TOOL NAMES llvm-install-name-tool@llvm_suffix@ llvm-install-name-tool
               NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  # clang would prefer a libc++ that is installed beside it.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX,OBJCXX>:-stdlib++-isystem${crosstorch_system}/usr/include/c++/v1>")
  # CMake knows no run paths unless sw_vers answers.
  set(ENV{PATH} "${CMAKE_CURRENT_LIST_DIR}/bin/cross:$ENV{PATH}")
endif()
foreach(crosstorch_kind EXE SHARED MODULE)
  string(CONCAT CMAKE_${crosstorch_kind}_LINKER_FLAGS_INIT "${crosstorch_linker}-L\"${crosstorch_libraries}\" " @link_flags@)
endforeach()
# A program finds the libraries in the SDK, or else where a bundle has them.
set(CMAKE_BUILD_RPATH "${crosstorch_libraries}")
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -Wl,-rpath,@executable_path/lib")
