#include "deploy/program.hpp"

#include "compile/cmake_driver.hpp"
#include "os/hash.hpp"
#include "os/system.hpp"
#include "os/tree.hpp"
#include "store/store.hpp"

namespace crosstorch {
namespace {

constexpr std::int64_t kCompilerMb = 1200;

// The copy keeps its time while the content stays the same, so Ninja does not link the same model twice.
fs::path updated_copy(const fs::path& file, const fs::path& copy) {
  if (!present(copy) || sha256_of_file(file) != sha256_of_file(copy)) {
    copy_entry(fs::canonical(file), copy);
    touch(copy);
  }
  return copy;
}

}  // namespace

Program build_program(const ProgramRequest& request, const Sdk& sdk, const DataFolders& data, Progress& progress) {
  HostTools tools = HostTools::find(sdk.manifest.target);
  CmakeDriver cmake{"infer", request.folder, request.log, tools, tools.environment()};
  StringMap options = {{"CMAKE_TOOLCHAIN_FILE", sdk.folder / "toolchain.cmake"},
                       {"CMAKE_BUILD_TYPE", "Release"},
                       {"RUNTIME", request.runtime},
                       {"PRODUCT", request.is_library ? "library" : "infer"},
                       {"NAME", request.name},
                       {"IMAGES", request.takes_images ? "ON" : "OFF"},
                       {"EXTENSIONS", join(request.extensions, ";")}};
  if (fs::is_directory(request.model)) {
    options["COMPILED"] = request.model;
  } else {
    options["MODEL"] = updated_copy(request.model, request.folder / "model.pt");
  }
  cmake.configure(data.require("runtime/cmake/CMakeLists.txt").parent_path(), options, "");
  cmake.build({}, request.jobs > 0 ? request.jobs : jobs_for(usable_cores(), free_memory_mb(), kCompilerMb), progress);
  return {request.folder / "infer", request.is_library ? request.folder / "library" : ""};
}

}  // namespace crosstorch
