# The options of each system's linker for what `deploy` ships.
include_guard(GLOBAL)

if(APPLE)
  set(crosstorch_drop_unused LINKER:-dead_strip LINKER:-x)
  # libc++ is a part of macOS.
  set(crosstorch_self_contained LINKER:-dead_strip_dylibs)
  set(crosstorch_hide_decoders "")
else()
  set(crosstorch_drop_unused -s LINKER:--gc-sections)
  set(crosstorch_self_contained -static-libstdc++ -static-libgcc LINKER:--as-needed)
  set(crosstorch_hide_decoders LINKER:--exclude-libs=libjpeg.a:libpng16.a:libz.a)
endif()

# Lets a shared library export only the symbols that match the further arguments, and need none that its libraries lack.
function(_crosstorch_export_only target)
  if(APPLE)
    list(TRANSFORM ARGN PREPEND LINKER:-exported_symbol,_)
    target_link_options(${target} PRIVATE ${ARGN})
  else()
    set(script "${CMAKE_CURRENT_BINARY_DIR}/${target}.map")
    list(JOIN ARGN "; " patterns)
    file(CONFIGURE OUTPUT "${script}" CONTENT "{ global: @patterns@; local: *; };\n" @ONLY)
    set_property(TARGET ${target} PROPERTY LINK_DEPENDS "${script}")
    target_link_options(${target} PRIVATE "LINKER:--version-script=${script}" LINKER:--no-undefined)
  endif()
endfunction()
