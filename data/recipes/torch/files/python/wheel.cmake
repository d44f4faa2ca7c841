# What setup.py would do around the CMake build, for a Python that cannot run here.

macro(find_python_of_target)
  find_package(Python COMPONENTS Interpreter)
  file(GLOB python_headers "${CMAKE_SYSROOT}/usr/include/python3.*")
  add_library(Python::Module INTERFACE IMPORTED GLOBAL)
  target_include_directories(Python::Module SYSTEM INTERFACE ${python_headers})
  # Its symbols are those of the interpreter that loads the extension.
  target_link_options(Python::Module INTERFACE LINKER:-z,undefs)
  add_library(Python::NumPy INTERFACE IMPORTED GLOBAL)
  set(Python_Development.Module_FOUND TRUE)
  set(Python_NumPy_FOUND TRUE)
endmacro()

function(lay_out_wheel)
  set(wheel lib/wheels/torch)
  add_library(torch_extension MODULE torch/csrc/stub.c)
  set_target_properties(torch_extension PROPERTIES PREFIX "" OUTPUT_NAME _C)
  target_link_libraries(torch_extension PRIVATE torch_python Python::Module)
  install(TARGETS torch_extension DESTINATION ${wheel}/torch)
  install(FILES $<TARGET_FILE:torch_global_deps> DESTINATION ${wheel}/torch/lib)

  install(DIRECTORY torch torchgen functorch DESTINATION ${wheel} FILES_MATCHING
          REGEX "\\.(py|pyi|typed|yaml|thrift|jinja)$"
          REGEX "/torch/(csrc|lib)$|/functorch/(benchmarks|csrc|docs|examples|notebooks|op_analysis)$" EXCLUDE)
  set(packaged ${wheel}/torchgen/packaged)
  install(FILES aten/src/ATen/native/native_functions.yaml aten/src/ATen/native/tags.yaml
          DESTINATION ${packaged}/ATen/native)
  install(DIRECTORY aten/src/ATen/templates DESTINATION ${packaged}/ATen)
  install(DIRECTORY tools/autograd DESTINATION ${packaged} PATTERN __pycache__ EXCLUDE)

  # Each release works with few releases of SymPy.
  file(STRINGS setup.py sympy REGEX "^ *[\"']sympy[=>]" LIMIT_COUNT 1)
  string(REGEX MATCH "sympy[=>0-9.]*" sympy "${sympy} sympy")
  set(version $ENV{PYTORCH_BUILD_VERSION})
  configure_file(cmake/wheel/METADATA.in wheel/METADATA @ONLY)
  install(FILES "${CMAKE_BINARY_DIR}/wheel/METADATA" DESTINATION ${wheel}/torch-${version}.dist-info)
endfunction()
cmake_language(DEFER CALL lay_out_wheel)
