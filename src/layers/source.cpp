#include "layers/source.hpp"

#include "compile/accelerator.hpp"
#include "fetch/local_source.hpp"
#include "layers/source_tree.hpp"
#include "os/hash.hpp"
#include "os/machine.hpp"
#include "plan/conditions.hpp"
#include "plan/keys.hpp"

namespace crosstorch {
namespace {

// Code generators for the build machine are always compiled with clang.
std::string compiler_of(const Step& step, const HostTools& tools) {
  return step.kind == StepKind::kHostTools ? identify(tools.clang) : tools.target_compiler();
}

StringMap host_options(const HostTools& tools) {
  return {{"CMAKE_BUILD_TYPE", "Release"},
          {"CMAKE_C_COMPILER", tools.clang},
          {"CMAKE_CXX_COMPILER", tools.clangxx},
          {"CMAKE_C_FLAGS_RELEASE", "-O0 -DNDEBUG"},
          {"CMAKE_CXX_FLAGS_RELEASE", "-O0 -DNDEBUG"},
          {"BUILD_SHARED_LIBS", "OFF"},
          {"CMAKE_INSTALL_PREFIX", "/usr"},
          {"CMAKE_POLICY_VERSION_MINIMUM", "3.5"}};
}

// nvcc does not know the sysroot or the CPU flags, so its host compiler is the script that adds them.
StringMap nvcc_options(const Step& step, const CudaToolkit& toolkit, const fs::path& tree) {
  return {{"CMAKE_CUDA_COMPILER", toolkit.nvcc},
          {"CMAKE_CUDA_HOST_COMPILER", tree / "bin/crosstorch-c++"},
          {"CMAKE_CUDA_ARCHITECTURES", replace_all(join(step.gpus, ";"), ".", "")},
          {"CMAKE_CUDA_RUNTIME_LIBRARY", "Shared"},
          {"CMAKE_FIND_ROOT_PATH", toolkit.target_folder},
          {"CUDAToolkit_ROOT", toolkit.facts.folder}};
}

StringMap target_options(const Step& step, const Target& target, const HostTools& tools, const fs::path& tree) {
  StringMap options = {{"CMAKE_TOOLCHAIN_FILE", tree / "toolchain.cmake"},
                       {"CMAKE_BUILD_TYPE", "Release"},
                       {"BUILD_SHARED_LIBS", step.is_static ? "OFF" : "ON"},
                       {"CMAKE_POSITION_INDEPENDENT_CODE", "ON"},
                       {"CMAKE_INSTALL_PREFIX", "/usr"},
                       {"CMAKE_INSTALL_LIBDIR:PATH", "lib/" + target.triple},
                       {"CMAKE_POLICY_VERSION_MINIMUM", "3.5"},
                       {"FETCHCONTENT_FULLY_DISCONNECTED", "ON"},
                       {"CMAKE_EXPORT_COMPILE_COMMANDS", "ON"},
                       {"CMAKE_CROSSCOMPILING_EMULATOR", join(emulator_command(tools, target, tree / "sysroot"), ";")}};
  override_with(options, target.platform.cmake_options);
  if (has(step.recipe.source().needs, "fortran")) {
    options["CMAKE_Fortran_COMPILER"] = tools.gfortran;
    options["CMAKE_Fortran_FLAGS"] = join(target.gcc_flags, " ");
  }
  if (step.runs_nvcc()) options.merge(nvcc_options(step, tools.toolkit.value(), tree));
  options["CMAKE_C_COMPILER_LAUNCHER"] = options["CMAKE_CXX_COMPILER_LAUNCHER"] = join(install_launcher(tree), ";");
  return options;
}

// The end of the toolchain file. It is empty unless an option replaces the variables that hold the target's flags.
std::string flag_keeping_text(const Step& step, const DataFolders& data) {
  static const Strings kVariables = {"CMAKE_ASM_FLAGS", "CMAKE_C_FLAGS", "CMAKE_CXX_FLAGS", "CMAKE_*_LINKER_FLAGS"};
  bool replaces_flags = std::ranges::any_of(step.recipe.source().job.options, [](const auto& option) {
    return any_glob_matches(kVariables, option.first.substr(0, option.first.find(':')));
  });
  return replaces_flags ? data.fill_template(kKeepFlags, {}) : "";
}

void write_toolchain(const Step& step, const fs::path& tree, const Target& target, const HostTools& tools,
                     const DataFolders& data) {
  bool hides_paths = !tools.vendor || !has(tools.vendor->facts.lacks, "file-prefix-map");
  Strings flags = hides_paths ? Strings{fmt::format("-ffile-prefix-map={}/=", tree)} : Strings{};
  if (step.recipe.source().has_sections) append(flags, {"-ffunction-sections", "-fdata-sections"});
  write_file(tree / "toolchain.cmake", toolchain_file(data, tools, target, flags) + flag_keeping_text(step, data));
  for (const auto& [name, script] : compiler_scripts(data, tools, target)) write_program(tree / "bin" / name, script);
}

// The files that the recipe's `data` names and its `omit` does not.
Overlay data_files_of(const Step& step, const DataFolders& data) {
  const SourceRules& rules = step.recipe.source();
  Overlay files;
  for (const auto& path : rules.data) {
    fs::path found = data.require(path);
    if (!fs::is_directory(found)) {
      files[path] = found;
      continue;
    }
    for (const auto& name : list_tree(found)) files[fs::path(path) / name] = found / name;
  }
  std::erase_if(files, [&](const auto& file) { return any_glob_matches(rules.omit, file.first); });
  return files;
}

}  // namespace

fs::path build_tree_of(const Step& step, const Plan& plan, const HostTools& tools, const Store& store) {
  return store.trees() / tree_name(step, plan, compiler_of(step, tools));
}

StringMap SourceProvider::inputs(const Step& step) const {
  StringMap found = {{"compiler", compiler_of(step, tools_)}};
  if (!step.local.source.empty())
    found["own source"] = SourcePart{step.local.source, step.local.folder, step.recipe.source().omit}.digest();
  for (const auto& [path, file] : data_files_of(step, data_)) found[path] = sha256_of_file(file);
  if (has(step.recipe.source().needs, "fortran")) found["fortran compiler"] = identify(tools_.gfortran);
  if (step.runs_nvcc()) found["nvcc"] = tools_.toolkit.value().facts.version;
  if (step.kind == StepKind::kHostTools) return found;
  if (tools_.platform_sdk) found["kit"] = tools_.platform_sdk->version;
  found["toolchain file"] = sha256(toolchain_file(data_, tools_, plan_.target) + flag_keeping_text(step, data_));
  for (const auto& [name, script] : tools_.vendor ? compiler_scripts(data_, tools_, plan_.target) : StringMap{})
    found[name] = sha256(script);
  return found;
}

void SourceProvider::make(const Step& step, const Layers& earlier, Layer& layer) const {
  const SourceRules& rules = step.recipe.source();
  fs::path folder = build_tree_of(step, plan_, tools_, store_);
  FileLock guard = store_.lock(folder.filename());
  guard.share_with_children();
  SourceTree tree(folder, step, plan_.target, tools_);
  std::string inputs = tree.merge_dependencies(earlier);
  layer.report.fixes = tree.update_source(downloader_, data_files_of(step, data_), progress_);

  bool is_for_target = step.kind == StepKind::kSource;
  if (is_for_target) write_toolchain(step, folder, plan_.target, tools_, data_);
  StringMap options = is_for_target ? target_options(step, plan_.target, tools_, folder) : host_options(tools_);
  for (const auto& [name, value] : rules.job.options) options[name] = expand(value, tree.placeholders());
  // A glob in a CMake file sees an added or removed source file only when CMake configures again.
  inputs += sha256_of_file(folder / "src.files") + read_file_or_empty(folder / "toolchain.cmake");
  tree.cmake().configure(folder / "src" / rules.job.cmake_dir, options, inputs);
  tree.cmake().check_option_names(step.user_options, progress_);

  int jobs = options_.jobs > 0 ? options_.jobs : jobs_for(usable_cores(), free_memory_mb(), rules.job_memory_mb);
  if (is_for_target) jobs = prepare_accelerator(folder, step, tools_.vendor.has_value(), options_.workers, jobs);
  tree.cmake().build(rules.job.targets, jobs, progress_);
  if (is_for_target) report_acceleration(folder, options_.workers, progress_);
  tree.install(layer);
}

}  // namespace crosstorch
