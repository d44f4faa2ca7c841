# The native part of an app that runs a model from:
#
#   crosstorch deploy model.pt2 android-arm64 --library -o ship
#
# In build.gradle.kts, name this file as externalNativeBuild.cmake.path, and add:
#
#   defaultConfig.ndk.abiFilters += "arm64-v8a"
#   defaultConfig.externalNativeBuild.cmake.arguments("-Dmodel_DIR=/path/to/ship")
#   androidResources.noCompress += "weights"
#
# Copy ship/model.weights into the app's assets.
cmake_minimum_required(VERSION 3.21)
project(model_jni C)

find_package(model REQUIRED)
add_library(model_jni SHARED model_jni.c)
target_link_libraries(model_jni PRIVATE model::model)
target_link_options(model_jni PRIVATE LINKER:-z,max-page-size=16384)
