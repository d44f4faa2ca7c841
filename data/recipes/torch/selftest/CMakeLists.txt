find_package(Torch REQUIRED)
target_link_libraries(selftest PRIVATE ${TORCH_LIBRARIES})
# The checks are the same for every release, but some functions have changed their names. 1.13 is 113.
math(EXPR release "${Torch_VERSION_MAJOR} * 100 + ${Torch_VERSION_MINOR}")
target_compile_definitions(selftest PRIVATE SELFTEST_TORCH=${release})
selftest_sources(torch backends.cpp numerics.cpp)
# Upstream's mobile library cannot train.
if(NOT "mobile" IN_LIST SELFTEST_FEATURES)
  selftest_sources(torch learning.cpp)
endif()
