# Prints the SDK's folder once, so that `crosstorch explain` can tell from a log which SDK was used.
get_property(crosstorch_announced GLOBAL PROPERTY CROSSTORCH_ANNOUNCED)
get_property(crosstorch_in_try_compile GLOBAL PROPERTY IN_TRY_COMPILE)
if(NOT crosstorch_announced AND NOT crosstorch_in_try_compile)
  set_property(GLOBAL PROPERTY CROSSTORCH_ANNOUNCED TRUE)
  get_filename_component(crosstorch_sdk "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
  message(STATUS "crosstorch SDK: ${crosstorch_sdk}")
endif()
