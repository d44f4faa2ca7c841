# XNNPACK's micro-kernels, and the functions that choose among them for the CPU. Its operators are not compiled.
set(xnnpack "${sources}/xnnpack")
# The functions xnn_init_NAME_config that the runtime calls, the files that define them, and the kernels that they name.
set(configs f32_gemm f32_gelu f32_sigmoid f32_tanh f32_raddstoreexpminusmax f32_rmax)
set(config_files gemm unary-elementwise raddstoreexpminusmax rmax)
set(kernel_files "/(f32-(i?gemm|vgelu|vsigmoid|vtanh|raddstoreexpminusmax|rmax)|x32-packw)-[^/]*$")

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(instruction_sets sse sse2 sse41 avx fma3 avx2 avx512f)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(instruction_sets neon neonfma neonfma_aarch64 aarch64)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^arm")
  set(instruction_sets scalar neon neonfma aarch32)
  set(flags_neon -marm -march=armv7-a -mfpu=neon)
  set(flags_neonfma -marm -march=armv7-a -mfpu=neon-vfpv4)
  set(flags_aarch32 ${flags_neon})
else()
  set(instruction_sets scalar)
endif()
set(flags_sse -include "${PROJECT_SOURCE_DIR}/sse_keeps_nan.h")
set(flags_sse41 -msse4.1)
set(flags_avx -mavx -mno-avx2 -mno-fma)
# With AVX2 allowed, clang makes these kernels a third slower.
set(flags_fma3 -mfma -mf16c -mno-avx2)
set(flags_avx2 -mfma -mf16c -mavx2)
set(flags_avx512f -mavx512f)

foreach(set IN LISTS instruction_sets)
  include("${xnnpack}/cmake/gen/${set}_microkernels.cmake")
  string(TOUPPER ${set} name)
  set(files ${PROD_${name}_MICROKERNEL_SRCS} ${PROD_${name}_ASM_MICROKERNEL_SRCS})
  list(FILTER files INCLUDE REGEX "${kernel_files}")
  # Only XNNPACK's operators use the kernels for two output channels.
  list(FILTER files EXCLUDE REGEX "(gemm-.x|packw-x)2[c-]")
  list(TRANSFORM files PREPEND "${xnnpack}/")
  set_property(SOURCE ${files} PROPERTY COMPILE_OPTIONS ${flags_${set}})
  target_sources(kernels PRIVATE ${files})
endforeach()

# The other functions of these files become static. The compiler then drops them with their references to kernels.
list(JOIN configs "|" wanted)
foreach(name IN LISTS config_files)
  file(READ "${xnnpack}/src/configs/${name}-config.c" text)
  string(REGEX REPLACE "\n(const struct [a-z_]+\\*) xnn_init_" "\nstatic \\1 unused_" text "${text}")
  string(REGEX REPLACE "\nstatic ([a-z_ ]+\\*) unused_(${wanted})_config" "\n\\1 xnn_init_\\2_config" text "${text}")
  # The runtime packs transposed weights and fills in the parameters itself.
  string(REGEX REPLACE "f32_gemm_config\\.(pack_gemm_gio|init\\.f32) = [^;]*" "" text "${text}")
  file(GENERATE OUTPUT ${name}-config.c CONTENT "${text}")
  target_sources(kernels PRIVATE "${PROJECT_BINARY_DIR}/${name}-config.c")
endforeach()

target_sources(kernels PRIVATE "${xnnpack}/src/configs/hardware-config.c" "${xnnpack}/src/tables/exp2-k-over-64.c"
                               "${xnnpack}/src/tables/exp2minus-k-over-64.c")
target_include_directories(kernels PRIVATE "${xnnpack}/include" "${xnnpack}/src" "${sources}/cpuinfo/include"
                                           "${sources}/pthreadpool/include")
target_compile_definitions(kernels PRIVATE XNN_LOG_LEVEL=0 XNN_ENABLE_ASSEMBLY=1 XNN_ENABLE_AVX512F=1 XNN_ENABLE_CPUINFO=1
                                           XNN_ENABLE_GEMM_M_SPECIALIZATION=1 XNN_ENABLE_ARM_DOTPROD=0 XNN_ENABLE_ARM_I8MM=0)
install(FILES "${xnnpack}/include/xnnpack.h" "${sources}/pthreadpool/include/pthreadpool.h" DESTINATION ${headers})
install(DIRECTORY "${xnnpack}/src/xnnpack" DESTINATION ${headers})
