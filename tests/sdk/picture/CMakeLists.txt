cmake_minimum_required(VERSION 3.21)
project(picture CXX)

find_package(PNG REQUIRED)
add_executable(picture picture.cpp)
target_link_libraries(picture PRIVATE PNG::PNG)
