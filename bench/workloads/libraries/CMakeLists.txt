cmake_minimum_required(VERSION 3.24)
project(libraries LANGUAGES C CXX)

foreach(package Torch OpenCV Boost spdlog fmt Protobuf Eigen3 yaml-cpp)
  find_package(${package} REQUIRED)
endforeach()
find_library(blas openblas REQUIRED)
set(of_system ${OpenCV_LIBS} "${blas}" Boost::headers spdlog::spdlog fmt::fmt protobuf::libprotobuf Eigen3::Eigen
              ${YAML_CPP_LIBRARIES})

add_library(checks OBJECT libraries.cpp)
target_link_libraries(checks PRIVATE torch ${of_system})

# The loader takes a symbol from the first library that has it, so both orders are linked.
add_executable(torch_first $<TARGET_OBJECTS:checks>)
target_link_libraries(torch_first PRIVATE -ltorch_cpu torch ${of_system})
add_executable(torch_last $<TARGET_OBJECTS:checks>)
target_link_libraries(torch_last PRIVATE ${of_system} torch)
