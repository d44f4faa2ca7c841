cmake_minimum_required(VERSION 3.21)
project(crosstorch VERSION 0.3.0 LANGUAGES CXX)

option(CROSSTORCH_TESTS "Build the tests" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
set(modules libarchive re2 tomlplusplus)
if(APPLE)
  set(for_other_system src/binary/elf.cpp src/binary/elf_code.cpp src/binary/elf_imports.cpp src/binary/elf_object.cpp
                       src/binary/elf_scan.cpp src/os/linux.cpp)
else()
  list(APPEND modules libelf)
  set(for_other_system src/binary/elf_absent.cpp src/os/darwin.cpp)
endif()
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET ${modules})

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
list(TRANSFORM for_other_system PREPEND "${PROJECT_SOURCE_DIR}/")
list(REMOVE_ITEM core_sources ${cli_sources} ${for_other_system})

# A folder is compiled as one unit, so that library headers are read once. File-local names must be unique within it.
option(CMAKE_UNITY_BUILD "Compile each folder as one unit" ON)
foreach(source IN LISTS core_sources cli_sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_property(SOURCE "${source}" PROPERTY UNITY_GROUP ${group})
endforeach()

add_library(crosstorch_core STATIC ${core_sources})
target_include_directories(crosstorch_core PUBLIC src)
target_link_libraries(crosstorch_core PUBLIC fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::libraries
                                             Threads::Threads)

add_executable(crosstorch ${cli_sources})
target_link_libraries(crosstorch PRIVATE crosstorch_core CLI11::CLI11)
set_target_properties(crosstorch crosstorch_core PROPERTIES UNITY_BUILD_MODE GROUP)
set_property(SOURCE src/cli/main.cpp PROPERTY COMPILE_DEFINITIONS CROSSTORCH_VERSION="${PROJECT_VERSION}")

# The program looks for its data beside itself, so the build folder is usable in place, also without the checkout.
# Copying keeps each file's time, so that a deploy recompiles only the runtime's sources that have changed.
file(GLOB_RECURSE data_files CONFIGURE_DEPENDS data/* runtime/* python/*.py)
list(FILTER data_files EXCLUDE REGEX "/(runtime|python)/tests/")
file(CONFIGURE OUTPUT data.list CONTENT "${data_files}" @ONLY)
add_custom_command(
  OUTPUT data.stamp
  COMMAND "${CMAKE_COMMAND}" -P "${PROJECT_SOURCE_DIR}/packaging/copy-data.cmake"
  COMMAND "${CMAKE_COMMAND}" -E touch data.stamp
  DEPENDS ${data_files} "${PROJECT_BINARY_DIR}/data.list"
  COMMENT "Copying the data, the runtime's sources and the Python package"
  VERBATIM)
add_custom_target(crosstorch_data DEPENDS data.stamp)
add_dependencies(crosstorch crosstorch_data)

add_subdirectory(packaging)

if(CROSSTORCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
