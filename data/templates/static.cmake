
# This SDK has archives. With the C++ runtime inside it too, a program needs nothing but the device's C library.
# A Mac's C++ runtime is a part of its system.
set(CROSSTORCH_STATIC ON)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -static-libstdc++ -static-libgcc")
elseif(ANDROID)
  string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -static-libstdc++")
endif()
set(PKG_CONFIG_ARGN --static)
