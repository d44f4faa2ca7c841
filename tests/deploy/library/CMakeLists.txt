# Links two models into one program, in each mixture of shared and static libraries.
cmake_minimum_required(VERSION 3.21)
project(two_models CXX)
find_package(model REQUIRED)
find_package(other REQUIRED)
find_package(OpenMP REQUIRED)

add_library(program OBJECT two_models.cpp)
target_compile_definitions(program PRIVATE "MODEL_WEIGHTS=\"${model_WEIGHTS}\"" "OTHER_WEIGHTS=\"${other_WEIGHTS}\"")
target_include_directories(program PRIVATE "${model_DIR}/include" "${other_DIR}/include")
target_link_libraries(program PUBLIC OpenMP::OpenMP_CXX)

function(add_program name)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE program ${ARGN})
endfunction()

add_program(shared model::model other::other)
add_program(static model::static other::static)
add_program(mixed model::model other::static)
