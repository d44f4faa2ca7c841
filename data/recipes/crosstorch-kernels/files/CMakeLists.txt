# Upstream's builds compile thousands of kernels for all element types and CPUs. This one compiles the few dozen that
# the runtime can reach on the target.
cmake_minimum_required(VERSION 3.21)
project(CrosstorchKernels C ASM)
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH sources)
set(BUILD_SHARED_LIBS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-O2;-ffunction-sections;-fdata-sections;-fno-math-errno>")
set(headers include/crosstorch-kernels)

add_library(kernels STATIC)
set_target_properties(kernels PROPERTIES OUTPUT_NAME crosstorch_kernels)
target_include_directories(kernels INTERFACE "$<INSTALL_INTERFACE:${headers}>")
target_link_libraries(kernels INTERFACE m -pthread)

set(CPUINFO_LOG_LEVEL none CACHE STRING "")
foreach(part TOOLS UNIT_TESTS MOCK_TESTS BENCHMARKS PKG_CONFIG)
  set(CPUINFO_BUILD_${part} OFF CACHE BOOL "")
endforeach()
add_subdirectory("${sources}/cpuinfo" cpuinfo EXCLUDE_FROM_ALL)
target_sources(kernels PRIVATE $<TARGET_OBJECTS:cpuinfo>)
install(FILES "${sources}/cpuinfo/include/cpuinfo.h" DESTINATION ${headers})

include(xnnpack.cmake)
include(sleef.cmake)

install(TARGETS kernels EXPORT CrosstorchKernelsConfig)
install(EXPORT CrosstorchKernelsConfig NAMESPACE crosstorch:: DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/CrosstorchKernels")
