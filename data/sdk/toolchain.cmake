@toolchain@
# crosstorch_precompile(<target>) compiles the SDK's large headers once for the target, and not again after each edit.
function(crosstorch_precompile target)
  file(GLOB names RELATIVE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/precompile/*.h")
  foreach(name IN LISTS names)
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name}>")
  endforeach()
endfunction()

# A rebuilt SDK keeps the times of its unchanged files, so only this list tells CMake that a package was added.
if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/sdk.files")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/sdk.files")
endif()

file(GLOB crosstorch_modules "${CMAKE_CURRENT_LIST_DIR}/cmake/*.cmake")
foreach(crosstorch_module IN LISTS crosstorch_modules)
  include("${crosstorch_module}")
endforeach()
include("${CMAKE_CURRENT_LIST_DIR}/cmake/model/runtime/cmake/add_model.cmake")
