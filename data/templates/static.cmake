
# This SDK has archives. With the C++ runtime inside it too, a program needs nothing but the device's C library.
set(CROSSTORCH_STATIC ON)
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -static-libstdc++ -static-libgcc")
set(PKG_CONFIG_ARGN --static)
