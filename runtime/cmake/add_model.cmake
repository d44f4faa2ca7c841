# Compiles a torch.export model (.pt2) for the SDK's target at build time. docs/deploy.md describes it.
include("${CMAKE_CURRENT_LIST_DIR}/parts.cmake")

# crosstorch_add_model(<target> <name> <file.pt2>) compiles the model into a shared library and links it to the target,
# which can then include "<name>.hpp" and call crosstorch::models::<name>().
function(crosstorch_add_model target name file)
  if(NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "crosstorch_add_model: the name '${name}' is not a C++ identifier")
  endif()
  set(library ${name}_model)
  if(NOT TARGET ${library})
    _crosstorch_add_model_library(${library} ${name} "${file}")
  endif()
  # This works whichever signature of target_link_libraries the project uses for the target.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
  # A static library must pass the model on to the programs that link it.
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:${library}>")
endfunction()

function(_crosstorch_add_model_library library name file)
  find_package(Torch REQUIRED)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  set(compiled "${CMAKE_CURRENT_BINARY_DIR}/${library}_compiled")
  _crosstorch_compile_model(${library}_sources "${file}" "${compiled}" ${Torch_VERSION})
  _crosstorch_add_generated(${library}_generated "${compiled}")
  target_link_libraries(${library}_generated PRIVATE OpenMP::OpenMP_CXX)
  add_dependencies(${library}_generated ${library}_sources)

  _crosstorch_add_model_part(${library}_runtime libtorch/backend.cpp libtorch/dispatch.cpp
                             libtorch/function.cpp)
  target_compile_definitions(${library}_runtime PRIVATE CROSSTORCH_FUNCTION=${name})
  target_compile_options(${library}_runtime PRIVATE -w)
  target_link_libraries(${library}_runtime PRIVATE ${TORCH_LIBRARIES})

  set(api "${CMAKE_CURRENT_BINARY_DIR}/${library}_api")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../libtorch/function.hpp.in" "${api}/${name}.hpp" @ONLY)
  # The generated code has the same symbols for every model, so each library exports only its function.
  file(CONFIGURE OUTPUT "${api}/exports.map" CONTENT "{ global: _ZN10crosstorch6models*; local: *; };\n")
  add_library(${library} SHARED)
  _crosstorch_embed(${library} "${compiled}/model.weights")
  add_dependencies(${library} ${library}_sources)
  target_include_directories(${library} INTERFACE "${api}")
  target_link_libraries(${library} PRIVATE ${library}_generated ${library}_runtime PUBLIC ${TORCH_LIBRARIES})
  target_link_options(${library} PRIVATE "LINKER:--version-script=${api}/exports.map" LINKER:--no-undefined
                                         LINKER:--gc-sections)
endfunction()

# A target that runs compile_model.py, which writes the compiled folder.
function(_crosstorch_compile_model target file folder release)
  find_program(CROSSTORCH_PYTHON python3 NO_CMAKE_FIND_ROOT_PATH REQUIRED DOC "A Python that has the SDK's torch release")
  cmake_path(ABSOLUTE_PATH file NORMALIZE)
  cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../..")
  file(GLOB_RECURSE scripts "${root}python/*.py")
  _crosstorch_compiler_command(compiler)
  add_custom_command(
    OUTPUT "${folder}.stamp"
    BYPRODUCTS "${folder}/kernels.cpp" "${folder}/wrapper.cpp" "${folder}/tables.cpp" "${folder}/model.weights"
    COMMAND "${CROSSTORCH_PYTHON}" "${root}python/compile_model.py" --model "${file}" --folder "${folder}"
            --release ${release} -- ${compiler}
    COMMAND "${CMAKE_COMMAND}" -E touch "${folder}.stamp"
    DEPENDS "${file}" ${scripts} "${root}runtime/operators.toml"
    COMMENT "Generating C++ from ${file}"
    VERBATIM)
  add_custom_target(${target} DEPENDS "${folder}.stamp")
endfunction()
