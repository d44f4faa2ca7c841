# The oneDNN of the sysroot. Upstream's file of this name builds a submodule.
find_library(MKLDNN_LIBRARIES dnnl REQUIRED)
set(MKLDNN_INCLUDE_DIR "${PROJECT_SOURCE_DIR}/third_party/ideep/include")
set(MKLDNN_FOUND TRUE)
