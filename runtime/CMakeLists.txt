# The library crosstorch::runtime: the functions that a model compiled by AOTInductor calls, without libtorch.
#
# The recipe crosstorch-runtime builds it for an SDK. To build and test it on the host, compile with clang and set
# CMAKE_PREFIX_PATH to sysroot/usr of an SDK for the host that has crosstorch-kernels.
cmake_minimum_required(VERSION 3.21)
project(CrosstorchRuntime C CXX)
include(GNUInstallDirs)

option(BUILD_TESTING "Build the tests" ON)
set(SANITIZE "" CACHE STRING "The sanitizers for all code of this project: address,undefined or thread")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(optimisation -O2)
if(SANITIZE)
  set(optimisation -O1)
  add_compile_options(-fsanitize=${SANITIZE} -fno-sanitize-recover=all -gline-tables-only)
  add_link_options(-fsanitize=${SANITIZE})
endif()
find_package(CrosstorchKernels REQUIRED)

# The other files of src/platform, and src/model, are compiled with each model.
file(GLOB sources CONFIGURE_DEPENDS src/tensor/*.cpp src/parallel/*.cpp src/kernels/*.cpp src/aoti/*.cpp)
add_library(crosstorch_runtime STATIC src/platform/cores.cpp src/platform/pages.cpp src/platform/thread.cpp ${sources})
add_library(crosstorch::runtime ALIAS crosstorch_runtime)
target_compile_options(crosstorch_runtime PRIVATE ${optimisation} -ffunction-sections -fdata-sections -fno-trapping-math)
target_include_directories(crosstorch_runtime PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>")
target_include_directories(crosstorch_runtime SYSTEM BEFORE INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/parallel/include>" "$<INSTALL_INTERFACE:include/crosstorch-runtime>")
target_link_libraries(crosstorch_runtime PUBLIC crosstorch::kernels)
# One unit compiles in a fifth of the time, because the files share their library headers.
set_target_properties(crosstorch_runtime PROPERTIES EXPORT_NAME runtime UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                      POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/CrosstorchRuntime")
file(CONFIGURE OUTPUT CrosstorchRuntimeConfig.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(CrosstorchKernels)
include("${CMAKE_CURRENT_LIST_DIR}/CrosstorchRuntimeTargets.cmake")
]])
install(TARGETS crosstorch_runtime EXPORT CrosstorchRuntimeTargets)
install(EXPORT CrosstorchRuntimeTargets NAMESPACE crosstorch:: DESTINATION "${package}")
install(FILES "${PROJECT_BINARY_DIR}/CrosstorchRuntimeConfig.cmake" DESTINATION "${package}")
install(FILES src/parallel/include/omp.h DESTINATION include/crosstorch-runtime)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  # Those tests need libraries of the host.
  if(EXISTS "${PROJECT_SOURCE_DIR}/tests/model" AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(tests/model)
  endif()
endif()
