# The object libraries from which infer, a model's library and the tests are linked.
include_guard(GLOBAL)

# An object library of the runtime's files, which are named relative to runtime/. They compile as one unit, because most
# of the time goes into the library headers that they share. They are not on a model's hot path, so -O1 is enough.
function(_crosstorch_add_part target)
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH runtime)
  list(TRANSFORM ARGN PREPEND "${runtime}/")
  add_library(${target} OBJECT ${ARGN})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_include_directories(${target} PRIVATE "${runtime}/include" "${runtime}/src")
  target_compile_definitions(${target} PRIVATE _FILE_OFFSET_BITS=64)
  target_compile_options(${target} PRIVATE -O1 -ffunction-sections -fdata-sections)
endfunction()

# Opens and runs a compiled model. Further arguments are more files.
function(_crosstorch_add_model_part target)
  _crosstorch_add_part(${target} src/platform/cpu_features.cpp src/platform/mapped_file.cpp src/model/weights.cpp
                       src/model/input_check.cpp src/model/model.cpp src/model/instance.cpp
                       src/platform/file_replacement.cpp src/model/safetensors_reader.cpp
                       src/model/safetensors_writer.cpp src/model/training.cpp src/model/checkpoint.cpp
                       src/model/training_functions.cpp ${ARGN})
endfunction()

# The function <name>_definition().
function(_crosstorch_add_definition target name)
  _crosstorch_add_part(${target} src/model/definition.cpp)
  target_compile_definitions(${target} PRIVATE CROSSTORCH_DEFINITION=${name}_definition)
endfunction()

# All of infer and train, which are one program, except its image decoders and what depends on the model's name.
function(_crosstorch_add_infer_part target)
  _crosstorch_add_part(${target} infer/array.cpp infer/calls.cpp infer/files.cpp infer/image.cpp infer/npy.cpp
                       infer/options.cpp infer/profile.cpp infer/session.cpp
                       train/conversion.cpp train/data_set.cpp train/example_file.cpp
                       train/options.cpp train/plan.cpp train/progress.cpp train/steps.cpp train/train.cpp ${ARGN})
endfunction()

# The part of infer that finds the model <name> and its weights.
function(_crosstorch_add_linked_model target name)
  _crosstorch_add_part(${target} infer/linked_model.cpp)
  target_compile_definitions(${target} PRIVATE CROSSTORCH_DEFINITION=${name}_definition
                                               "CROSSTORCH_WEIGHTS=\"${name}.weights\"")
endfunction()

# The three sources that compile_model.py writes into `folder`. The caller adds the flags for OpenMP.
function(_crosstorch_add_generated target folder)
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH runtime)
  add_library(${target} OBJECT "${folder}/kernels.cpp" "${folder}/wrapper.cpp" "${folder}/tables.cpp")
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF COMPILE_WARNING_AS_ERROR OFF)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_include_directories(${target} PRIVATE "${runtime}/src" "${runtime}")
  # The script links the headers of its own torch there, because the generated code must match them exactly.
  target_include_directories(${target} SYSTEM PRIVATE "${folder}/include")
  target_compile_definitions(${target} PRIVATE NDEBUG STANDALONE_TORCH_HEADER TORCH_INDUCTOR_CPP_WRAPPER
                                               C10_USING_CUSTOM_GENERATED_MACROS)
  # A project's own -ffast-math would lose NaNs.
  target_compile_options(${target} PRIVATE -w -fno-fast-math -ffunction-sections -fdata-sections)
  # With -fno-math-errno, GCC loses NaNs in expressions such as sin(atan(x)).
  set_property(SOURCE "${folder}/kernels.cpp" PROPERTY COMPILE_OPTIONS -O3 -fno-trapping-math -ffp-contract=off
                                                       $<$<CXX_COMPILER_ID:Clang>:-fno-math-errno>)
  # The wrapper is long functions that only call kernels, and even -O1 triples the time to compile it.
  set_property(SOURCE "${folder}/wrapper.cpp" PROPERTY COMPILE_OPTIONS -O0)
endfunction()

# Links a file into `target`, for libtorch/embedded.hpp.
function(_crosstorch_embed target file)
  string(REGEX REPLACE "([\\\"])" "\\\\\\1" escaped_file "${file}")
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${target}_embedded.cpp")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../libtorch/embedded.cpp.in" "${source}" @ONLY)
  target_sources(${target} PRIVATE "${source}")
  set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${file}" COMPILE_OPTIONS -fno-lto
                                                     SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# The compiler with every flag that aims it at the target, as a list.
function(_crosstorch_compiler_command result)
  separate_arguments(flags NATIVE_COMMAND "${CMAKE_CXX_COMPILER_ARG1} ${CMAKE_CXX_FLAGS}")
  if(CMAKE_CXX_COMPILER_TARGET)
    list(APPEND flags "--target=${CMAKE_CXX_COMPILER_TARGET}")
  endif()
  set(${result} "${CMAKE_CXX_COMPILER}" ${flags} PARENT_SCOPE)
endfunction()
