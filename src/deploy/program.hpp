// Builds `infer`, and on request the library, with the CMake project in runtime/cmake.
#pragma once

#include "os/progress.hpp"
#include "sdk/sdk.hpp"
#include "spec/data_folders.hpp"

namespace crosstorch {

struct ProgramRequest {
  std::string runtime;
  fs::path model;  // The compiled folder, or a TorchScript file.
  std::string name;
  bool is_library = false;
  bool takes_images = false;
  Strings extensions;  // The packages whose operators the model calls.
  fs::path folder;     // The build folder. A later build in it compiles only what differs.
  fs::path log;
  int jobs = 0;
};

struct Program {
  fs::path infer;
  fs::path library;  // The folder of the library's files, without the weights. Empty unless it was asked for.
};

Program build_program(const ProgramRequest& request, const Sdk& sdk, const DataFolders& data, Progress& progress);

}  // namespace crosstorch
