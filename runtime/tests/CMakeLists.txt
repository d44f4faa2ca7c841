# The program runtime_tests, which compares the runtime with a libtorch that it loads when it starts.
set(TORCH_INCLUDE "" CACHE PATH "The folder with torch's headers, such as site-packages/torch/include")
set(LIBTORCH libtorch_cpu.so CACHE STRING "That torch's libtorch_cpu.so, as dlopen takes it")
if(NOT TORCH_INCLUDE)
  message(STATUS "runtime_tests is not built, because TORCH_INCLUDE is not set")
  return()
endif()

# With torch's declarations in view, a function of the runtime with another signature does not compile.
file(GLOB aoti_sources CONFIGURE_DEPENDS ../src/aoti/*.cpp)
add_library(runtime_declarations OBJECT ${aoti_sources})
target_compile_options(runtime_declarations PRIVATE
                       "SHELL:-include torch/csrc/inductor/aoti_torch/generated/c_shim_cpu.h" -fno-sanitize=all)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(runtime_tests ${test_sources})
target_compile_definitions(runtime_tests PRIVATE "LIBTORCH=\"${LIBTORCH}\"")
# The runtime defines the OpenMP functions, so the flag is not given to the linker.
target_compile_options(runtime_tests PRIVATE -fopenmp=libomp $<$<BOOL:${CMAKE_CROSSCOMPILING}>:-O1>)
target_link_libraries(runtime_tests PRIVATE ${CMAKE_DL_LIBS})
# executor_test.cpp makes these functions fail.
target_link_options(runtime_tests PRIVATE LINKER:--wrap=_Znwm,--wrap=_ZnwmSt11align_val_t,--wrap=pthread_create
                    LINKER:--wrap=_Znwj,--wrap=_ZnwjSt11align_val_t)

foreach(target runtime_declarations runtime_tests)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -Werror
                                           "SHELL:-idirafter \"${TORCH_INCLUDE}\"")
  target_link_libraries(${target} PRIVATE crosstorch::runtime)
endforeach()

add_test(NAME runtime COMMAND runtime_tests)
# The library does not print, read the environment, end the process or change malloc. It does import abort, which cpuinfo
# calls only if it is asked before XNNPACK has initialised it.
add_test(NAME runtime.imports COMMAND "${CMAKE_NM}" --undefined-only $<TARGET_FILE:crosstorch::runtime>
                                      $<TARGET_FILE:crosstorch::kernels>)
set_tests_properties(runtime.imports PROPERTIES FAIL_REGULAR_EXPRESSION
                     " U (mallopt|[a-z_]*getenv|_?exit|v?f?printf|f?puts|f?write|std(out|err)|_ZSt4c(out|err))\n")
# The operators again, with the kernels that XNNPACK chooses for other CPUs.
set(cpus_x86_64 sse zen avx2)
set(cpus_aarch64 cortex-a53)
foreach(cpu IN LISTS cpus_${CMAKE_SYSTEM_PROCESSOR})
  add_test(NAME runtime-${cpu} COMMAND runtime_tests ${cpu})
endforeach()
