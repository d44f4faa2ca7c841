# The program of `crosstorch bench`. A model is linked into it, so that it gets to a board as any program does.
cmake_minimum_required(VERSION 3.21)
project(timing CXX)

set(CMAKE_CXX_STANDARD 17)
find_package(Torch REQUIRED)
find_package(TorchVision QUIET)
add_executable(timing timing.cpp)
target_link_libraries(timing PRIVATE ${TORCH_LIBRARIES} $<TARGET_NAME_IF_EXISTS:TorchVision::TorchVision>)
