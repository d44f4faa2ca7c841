# Makes the folder crosstorch-data in the current folder.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH checkout)
file(REMOVE_RECURSE crosstorch-data)
file(COPY "${checkout}/data/" DESTINATION crosstorch-data)
file(COPY "${checkout}/runtime" "${checkout}/python" DESTINATION crosstorch-data PATTERN tests EXCLUDE
     PATTERN __pycache__ EXCLUDE)
