# The self-test: a project like a user's, built against an SDK. packages/NAME/ is that recipe's selftest/ folder.
# SELFTEST_FEATURES lists the features of the SDK's packages.
cmake_minimum_required(VERSION 3.24)
project(selftest LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
# Packages are found in their own folders, but linked to a target of this one.
set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL ON)

find_package(Threads REQUIRED)

add_executable(selftest main.cpp runtime.cpp)
if(CROSSTORCH_STATIC)
  target_sources(selftest PRIVATE one_file.cpp)
endif()
target_include_directories(selftest PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(selftest PRIVATE Threads::Threads)
# What is tested is in the libraries, so optimising the checks would only cost time.
target_compile_options(selftest PRIVATE -O0)
set_target_properties(selftest PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

# selftest_sources(GROUP FILE...) adds files that are compiled as one with the rest of GROUP, so that heavy headers are
# read once.
function(selftest_sources group)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" OUTPUT_VARIABLE files)
  target_sources(selftest PRIVATE ${files})
  set_source_files_properties(${files} TARGET_DIRECTORY selftest PROPERTIES UNITY_GROUP ${group})
endfunction()

file(GLOB packages CONFIGURE_DEPENDS packages/*/CMakeLists.txt)
foreach(package IN LISTS packages)
  cmake_path(GET package PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
