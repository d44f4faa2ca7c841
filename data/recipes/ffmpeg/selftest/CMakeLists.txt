find_package(PkgConfig REQUIRED)
pkg_check_modules(ffmpeg REQUIRED IMPORTED_TARGET GLOBAL libavcodec libavformat libavutil)
target_link_libraries(selftest PRIVATE PkgConfig::ffmpeg)
selftest_sources(stack ffmpeg.cpp)
