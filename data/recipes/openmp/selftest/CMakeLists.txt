find_package(OpenMP REQUIRED COMPONENTS CXX)
target_link_libraries(selftest PRIVATE ${OpenMP_CXX_LIBRARIES} ${CMAKE_DL_LIBS})
# The flag would change what the other checks see of torch's headers.
target_sources(selftest PRIVATE openmp.cpp)
set_source_files_properties(openmp.cpp TARGET_DIRECTORY selftest PROPERTIES COMPILE_FLAGS "${OpenMP_CXX_FLAGS}")
