# libSystem has these for x86 alone.
cmake_minimum_required(VERSION 3.21)
project(darwin-builtins C)

set(sources divdc3.c divsc3.c muldc3.c mulsc3.c)
list(TRANSFORM sources PREPEND compiler-rt/lib/builtins/)
add_library(darwin-builtins STATIC ${sources})
set_target_properties(darwin-builtins PROPERTIES C_VISIBILITY_PRESET hidden)
install(TARGETS darwin-builtins)
