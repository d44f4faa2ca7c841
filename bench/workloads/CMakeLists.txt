cmake_minimum_required(VERSION 3.21)
project(workloads CXX)

find_package(Torch REQUIRED)
foreach(program speed workloads)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE torch)
endforeach()
