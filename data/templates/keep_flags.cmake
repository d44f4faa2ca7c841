
# A user or a project may replace CMAKE_<LANG>_FLAGS and CMAKE_<KIND>_LINKER_FLAGS, and the target's flags must survive
# that. They are therefore also arguments of clang itself, which come first, so that a later flag still overrides them.
# A vendor's GCC has no CMAKE_<LANG>_COMPILER_TARGET, and gets them from the script that starts it.
string(REGEX MATCH "-fuse-ld=[^ ]+" crosstorch_linker "${CMAKE_SHARED_LINKER_FLAGS_INIT}")
if(NOT CMAKE_ASM_COMPILER)
  list(GET CMAKE_C_COMPILER 0 CMAKE_ASM_COMPILER)
endif()
foreach(crosstorch_language C CXX OBJC OBJCXX ASM)
  if(NOT CMAKE_${crosstorch_language}_COMPILER_TARGET)
    continue()
  endif()
  separate_arguments(crosstorch_flags UNIX_COMMAND "${CMAKE_${crosstorch_language}_FLAGS_INIT}")
  if(crosstorch_linker)
    list(APPEND crosstorch_flags --start-no-unused-arguments ${crosstorch_linker} --end-no-unused-arguments)
  endif()
  # CMake reads this file more than once, and the compiler may then have its arguments already.
  string(FIND "${CMAKE_${crosstorch_language}_COMPILER}" "${crosstorch_flags}" crosstorch_found)
  if(crosstorch_found EQUAL -1)
    set(CMAKE_${crosstorch_language}_COMPILER ${CMAKE_${crosstorch_language}_COMPILER} ${crosstorch_flags})
  endif()
endforeach()

# The linker's other flags become link options, which no variable replaces.
foreach(crosstorch_kind EXE SHARED MODULE)
  string(REPLACE "${crosstorch_linker}" "" crosstorch_flags "${CMAKE_${crosstorch_kind}_LINKER_FLAGS_INIT}")
  string(REPLACE ">" "$<ANGLE-R>" crosstorch_flags "${crosstorch_flags}")
  string(REPLACE "EXE_LIBRARY" "EXECUTABLE" crosstorch_type "${crosstorch_kind}_LIBRARY")
  if(crosstorch_flags MATCHES "[^ ]")
    add_link_options("$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,${crosstorch_type}>:SHELL:${crosstorch_flags}>")
  endif()
  set(CMAKE_${crosstorch_kind}_LINKER_FLAGS_INIT "${crosstorch_linker}")
endforeach()
