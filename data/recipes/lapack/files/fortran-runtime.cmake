# An archive cannot bring in the Fortran runtime, so that goes beside it. The sysroot's comes first, since a cross
# gfortran's own may need a newer glibc.
foreach(name libgfortran.a libquadmath.a)
  file(GLOB runtime "${CMAKE_SYSROOT}/usr/lib/gcc/*/*/${name}")
  if(NOT runtime AND NOT EXISTS "${CMAKE_SYSROOT}/usr/lib/gcc")
    execute_process(COMMAND "${CMAKE_Fortran_COMPILER}" -print-file-name=${name} OUTPUT_VARIABLE runtime
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  if(IS_ABSOLUTE "${runtime}")
    install(FILES ${runtime} DESTINATION "${CMAKE_INSTALL_LIBDIR}")
  elseif(name STREQUAL libgfortran.a)
    message(FATAL_ERROR "A static LAPACK needs libgfortran.a, which the base does not have.")
  endif()
endforeach()
