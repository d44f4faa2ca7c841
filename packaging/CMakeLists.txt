install(TARGETS crosstorch DESTINATION bin)
install(DIRECTORY "${PROJECT_BINARY_DIR}/crosstorch-data/" DESTINATION share/crosstorch)

if(SKBUILD)
  if(NOT APPLE)
    # The loader applies an RPATH, unlike a RUNPATH, to the libraries' own dependencies too.
    set_property(TARGET crosstorch PROPERTY INSTALL_RPATH "$ORIGIN/crosstorch-libraries")
    set_property(TARGET crosstorch APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)
    install(CODE "execute_process(COMMAND \"${Python_EXECUTABLE}\" \"${CMAKE_CURRENT_SOURCE_DIR}/bundle_libraries.py\"
                                          \"\${CMAKE_INSTALL_PREFIX}\" \"${CMAKE_SYSROOT}/\" COMMAND_ERROR_IS_FATAL ANY)")
  endif()
  return()
endif()

# With this link, Debian's Python can import the package.
file(CREATE_LINK ../../../share/crosstorch/python/crosstorch "${CMAKE_CURRENT_BINARY_DIR}/crosstorch" SYMBOLIC)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/crosstorch" DESTINATION lib/python3/dist-packages)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/crosstorch)
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/crosstorch)
install(FILES ../LICENSE DESTINATION share/doc/crosstorch RENAME copyright)
install(FILES crosstorch.1 DESTINATION share/man/man1)
install(FILES crosstorch.bash DESTINATION share/bash-completion/completions RENAME crosstorch)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The crosstorch authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "libtorch, torchvision and OpenCV for another device, as one proven SDK")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "apt, ca-certificates, clang-19 | clang (>= 1:15), cmake (>= 3.24), debian-archive-keyring, lld-19 | lld (>= 1:15), llvm-19 | llvm (>= 1:15), ninja-build, patchelf, python3-pip, qemu-user")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "gfortran-aarch64-linux-gnu | gfortran, openssh-client, python3-typing-extensions, python3-yaml")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ccache, distcc")
include(CPack)
