find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_executable(crosstorch_tests ${test_sources} ${support_sources})
target_include_directories(crosstorch_tests PRIVATE .)
target_link_libraries(crosstorch_tests PRIVATE crosstorch_core GTest::gmock GTest::gtest_main rapidcheck)
set_property(
  SOURCE support/tool.cpp
  PROPERTY COMPILE_DEFINITIONS CROSSTORCH_PROGRAM="$<TARGET_FILE:crosstorch>" CROSSTORCH_CHECKOUT="${PROJECT_SOURCE_DIR}"
           CROSSTORCH_TEST_WORK="${PROJECT_BINARY_DIR}/work")
add_dependencies(crosstorch_tests crosstorch)
# Like the program, the tests find the data folder beside their executable.
set_property(TARGET crosstorch_tests PROPERTY RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# Each test has one label. `./check --quick` runs all but those of `system`, which make SDKs, deploy or start servers.
set(unit_files "^(os|plan|spec)/|^deploy/(bad_input|operator_table)")
set(runtime_filter "RuntimeOnHost.*")
set(python_filter "PythonPackage.*")
set(unit_filter "")
foreach(source IN LISTS test_sources)
  cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE name)
  if(name MATCHES "${unit_files}")
    file(STRINGS "${source}" lines REGEX "^(TEST|TEST_F|RC_GTEST_PROP)\\(")
    list(TRANSFORM lines REPLACE "^[A-Z_]+\\(([A-Za-z0-9]+), ([A-Za-z0-9]+).*" "\\1.\\2")
    list(APPEND unit_filter ${lines})
  endif()
endforeach()
list(JOIN unit_filter ":" unit_filter)
set(system_filter "-${unit_filter}:${runtime_filter}:${python_filter}")
foreach(label unit runtime python system)
  # The seed makes the property tests repeatable.
  gtest_discover_tests(crosstorch_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_FILTER "${${label}_filter}"
                       PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 1200 LABELS ${label})
endforeach()

add_subdirectory(fuzz)
