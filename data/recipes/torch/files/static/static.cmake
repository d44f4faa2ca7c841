# Upstream does not install every archive that libtorch_cpu.a needs: ONNX's, for one.
install(DIRECTORY "${CMAKE_BINARY_DIR}/lib/" DESTINATION "${CMAKE_INSTALL_LIBDIR}" FILES_MATCHING PATTERN "*.a")
# The search for LAPACK, which the recipe answers, would have included this.
include(CheckFunctionExists)
