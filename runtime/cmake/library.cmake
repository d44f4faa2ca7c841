# The folder of `crosstorch deploy --library`. docs/embedding.md describes it.
include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/link_options.cmake")

# Makes `target` the shared library, and puts it and all the other files into `folder`. Further arguments are the object
# libraries of the model.
function(_crosstorch_add_library target name folder)
  set(templates "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/library")
  # The folder is copied whole, so it must not keep the files of another name.
  if(NOT EXISTS "${folder}/${name}.pc")
    file(REMOVE_RECURSE "${folder}")
  endif()
  set(soname lib${name}${CMAKE_SHARED_LIBRARY_SUFFIX})
  if(APPLE)
    string(PREPEND soname @rpath/)
  endif()
  configure_file("${templates}/header.h.in" "${folder}/include/${name}.h" @ONLY)
  configure_file("${templates}/Config.cmake.in" "${folder}/${name}Config.cmake" @ONLY)
  configure_file("${templates}/package.pc.in" "${folder}/${name}.pc" @ONLY)
  configure_file("${templates}/../../include/crosstorch/model.h" "${folder}/include/crosstorch/model.h" COPYONLY)
  configure_file("${templates}/../../../python/crosstorch/runtime.py" "${folder}/${name}.py" COPYONLY)

  add_library(${target} SHARED)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${folder}" SKIP_BUILD_RPATH ON
                                             BUILD_WITH_INSTALL_NAME_DIR ON INSTALL_NAME_DIR @rpath)
  target_link_libraries(${target} PRIVATE ${ARGN})
  target_link_options(${target} PRIVATE ${crosstorch_drop_unused} ${crosstorch_self_contained})
  _crosstorch_export_only(${target} ct_* ${name}_definition)
  # lld cannot combine Mach-O objects into one, so an archive for a Mac could not hide its symbols.
  if(NOT APPLE)
    _crosstorch_add_archive(${target}_archive ${name} "${folder}/lib${name}.a" ${ARGN})
  endif()
endfunction()

# Appends the static libraries among the further arguments, and those that they need, to the list `result`.
function(_crosstorch_collect_archives result)
  foreach(item IN LISTS ARGN)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" item "${item}")
    if(TARGET "${item}")
      get_target_property(type ${item} TYPE)
      if(type MATCHES "STATIC|UNKNOWN")
        list(APPEND ${result} "$<TARGET_FILE:${item}>")
      endif()
      get_property(needed TARGET ${item} PROPERTY INTERFACE_LINK_LIBRARIES)
      _crosstorch_collect_archives(${result} ${needed})
    elseif(item MATCHES "\\.a$")
      list(APPEND ${result} "${item}")
    endif()
  endforeach()
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()

# The static library is one object that has its own C++ library and OpenMP functions as local symbols. Its section groups
# are dissolved, because the program's linker would otherwise discard those that the program has too. The unwinder is
# the program's, since only that one can find the tables of a statically linked program.
function(_crosstorch_add_archive target name archive)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  set(archives "")
  _crosstorch_collect_archives(archives crosstorch::runtime)
  _crosstorch_compiler_command(compiler)
  # The C++ library refers to these weakly, which would leave them null in a statically linked program.
  set(thread_functions cond_broadcast cond_destroy cond_signal cond_wait getspecific key_create key_delete mutex_lock
                       mutex_unlock once setspecific)
  list(TRANSFORM thread_functions PREPEND -Wl,-u,pthread_)
  set(cxx_library -l:libstdc++.a -l:libgcc.a ${thread_functions})
  if(ANDROID)
    set(cxx_library -l:libc++_static.a -l:libc++abi.a)
  endif()
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${target}/${name}.o")
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  add_custom_command(
    OUTPUT "${archive}"
    COMMAND ${compiler} "--sysroot=${CMAKE_SYSROOT}" -fuse-ld=lld -r -nostdlib -o "${object}" ${objects} ${archives}
            ${cxx_library}
    COMMAND "${CMAKE_OBJCOPY}" --wildcard "--keep-global-symbol=ct_*" --keep-global-symbol=${name}_definition
            --remove-section=.group --remove-section=.llvm_addrsig --strip-debug "${object}"
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${archive}"
    COMMAND "${CMAKE_AR}" rcs "${archive}" "${object}"
    DEPENDS ${ARGN} ${objects} ${archives}
    COMMENT "Linking lib${name}.a"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${target} ALL DEPENDS "${archive}")
endfunction()
