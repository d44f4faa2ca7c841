# protoc with the C++ and Python generators alone. The other languages are two thirds of the compiler's files.
cmake_minimum_required(VERSION 3.19)
project(protoc CXX)

set(protobuf_BUILD_TESTS OFF CACHE BOOL "")
set(protobuf_INSTALL OFF CACHE BOOL "")
set(protobuf_WITH_ZLIB OFF CACHE BOOL "")
# Before 3.21 the project is in cmake/.
if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/../CMakeLists.txt")
  add_subdirectory(.. upstream EXCLUDE_FROM_ALL)
else()
  add_subdirectory(../cmake upstream EXCLUDE_FROM_ALL)
endif()

get_target_property(runtime libprotobuf SOURCES)
get_target_property(compiler libprotoc SOURCES)
list(FILTER runtime EXCLUDE REGEX "/protobuf/util/(internal/)?[^/]+$")
list(FILTER compiler INCLUDE REGEX "/compiler/(cpp/|python/)?[^/]+$")

find_package(Threads REQUIRED)
add_executable(protoc_cpp main.cpp ${runtime} ${compiler})
set_target_properties(protoc_cpp PROPERTIES OUTPUT_NAME protoc)
target_include_directories(protoc_cpp PRIVATE ../src)
target_compile_definitions(protoc_cpp PRIVATE HAVE_PTHREAD)
target_link_libraries(protoc_cpp PRIVATE Threads::Threads)
target_precompile_headers(protoc_cpp PRIVATE <google/protobuf/descriptor.pb.h> <google/protobuf/io/printer.h>
                          <google/protobuf/stubs/strutil.h> <sstream>)
