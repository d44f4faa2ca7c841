selftest_sources(torch cuda.cpp)
if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/../torchvision")
  target_compile_definitions(selftest PRIVATE SELFTEST_TORCHVISION)
endif()

# A program that manages streams or handles includes these, and through them NVIDIA's.
file(CONFIGURE OUTPUT headers.cpp CONTENT "#include <ATen/cuda/CUDAContext.h>\n#include <c10/cuda/CUDAGuard.h>\n")
target_sources(selftest PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/headers.cpp")
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/headers.cpp" TARGET_DIRECTORY selftest PROPERTIES UNITY_GROUP torch)
