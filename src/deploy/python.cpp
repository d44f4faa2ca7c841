#include "deploy/python.hpp"

#include <re2/re2.h>

#include "deploy/gpu_stubs.hpp"
#include "fetch/pip.hpp"
#include "os/hash.hpp"
#include "os/machine.hpp"
#include "os/tree.hpp"
#include "spec/version.hpp"
#include "toolchain/toolchain.hpp"

namespace crosstorch {
namespace {

// Reading the metadata takes milliseconds, where importing torch takes seconds.
constexpr const char* kVersionsScript = R"(
import importlib.metadata, sys
print("found", "program", sys.executable)
print("found", "python", sys.version.split()[0])
for name in sys.argv[1:]:
    for each in list(importlib.metadata.distributions(name=name))[:1]:
        print("found", name, each.version.split("+")[0])
)";

StringMap python_variables() {
  StringMap variables = caller_environment();
  std::erase_if(variables,
                [](const auto& each) { return !any_glob_matches({"PYTHON*", "HOME", "LD_LIBRARY_PATH"}, each.first); });
  return variables;
}

bool has_releases(const Python& python, const StringMap& wanted) {
  return std::ranges::all_of(wanted, [&](const auto& each) {
    return python.versions.contains(each.first) &&
           (each.second.empty() || in_series(python.versions.at(each.first), each.second));
  });
}

void pip_install(const Python& base, const fs::path& folder, const Strings& arguments, const fs::path& log) {
  Command command{pip_for(base), caller_environment()};
  append(command.arguments,
         {"--python", folder / "bin/python3", "install", "--no-input", "--disable-pip-version-check", "--no-color",
          "--progress-bar=off", "--no-compile", "--only-binary=:all:", "--no-warn-conflicts"});
  append(command.arguments, arguments);
  // These settings would send the packages elsewhere, or hide that they are missing from the new environment.
  for (const char* name : {"PYTHONPATH", "PIP_TARGET", "PIP_PREFIX"}) command.environment.erase(name);
  command.environment["PIP_USER"] = "0";
  command.environment["PIP_CONSTRAINT"] = "/dev/null";
  try {
    run_logged(command, log, "installing torch for Python");
  } catch (const Error& error) {
    static const RE2 kNotServed(R"(requirement (\w+)==([\d.]+)\.\* \(from versions: .*?([\w.+]+)\))", RE2::Latin1);
    if (std::string name, series, newest; RE2::PartialMatch(read_file(log), kNotServed, &name, &series, &newest) &&
                                          is_version(version_in(newest)) && is_older(newest, series)) {
      throw bad_input(fmt::format("the model needs {} {}, which is newer than the {} that pip has for this python3",
                                  name, series, newest),
                      fmt::format("put a newer python3, or one that has {0} {1}, on PATH; or save the model with {0} "
                                  "{2} and pass --torch {2}",
                                  name, series, series_of(newest)));
    }
    throw Error(
        Exit::kFailed, error.what(),
        "check the network, and that pip has this release for your python3; or put a python3 that has it on PATH", log);
  }
}

// The requirements of the installed packages, without the optional ones, each other, and those that only a GPU needs.
Strings cpu_requirements(const fs::path& folder, const StringMap& wanted, const DeploySettings& settings) {
  constexpr std::string_view kField = "Requires-Dist: ";
  Strings requirements = {"numpy"};
  Strings globs;
  for (const auto& [name, series] : wanted)
    globs.push_back("lib/*/site-packages/" + replace_all(name, "-", "_") + "-*.dist-info/METADATA");
  for (const auto& file : glob_tree(folder, globs)) {
    for (const auto& line : split(read_file(folder / file), "\r\n")) {
      if (!line.starts_with(kField) || contains(line, "extra ==")) continue;
      std::string requirement = line.substr(kField.size());
      std::string name = requirement.substr(0, requirement.find_first_of(" [(<>=!~;"));
      if (!wanted.contains(name) && !any_glob_matches(settings.gpu_requirements, name))
        requirements.push_back(requirement);
    }
  }
  return requirements;
}

void install_packages(const Python& base, const StringMap& wanted, const DeploySettings& settings,
                      const fs::path& folder, const fs::path& log) {
  Strings wheels = {"--no-deps"};
  for (const auto& [name, series] : wanted)
    wheels.push_back(series.empty() ? name : fmt::format("{}=={}.*", name, series));
  pip_install(base, folder, wheels, log);
  pip_install(base, folder, cpu_requirements(folder, wanted, settings), log);
  for (const auto& file : glob_tree(folder, {"lib/*/site-packages/torch/lib/libtorch_cpu.so"})) {
    write_gpu_stubs(folder / fs::path(file).parent_path(), settings, log);
  }
}

}  // namespace

// pip runs its own code in the environment's Python, which an older pip than that Python's may not support.
Strings pip_for(const Python& python) {
  constexpr const char* kOldestPip = "22.3";
  if (!is_older(value_or(python.versions, "pip", "0"), kOldestPip)) return {python.program, "-m", "pip"};
  if (auto pip = find_pip()) return {*pip};
  throw failure(fmt::format("{} lacks pip {} or later", python.program, kOldestPip),
                "sudo apt-get install python3-pip");
}

Command Python::command(const Strings& arguments) const {
  // The compile stage runs the SDK's scripts, which look for clang on PATH.
  Command result{{program}, HostTools::find({}).environment()};
  append(result.arguments, arguments);
  result.environment.insert(environment.begin(), environment.end());
  return result;
}

std::optional<Python> python_on_path(const Strings& packages) {
  std::optional<fs::path> program = environment_variable("CROSSTORCH_PYTHON");
  if (!program) program = find_program("python3", environment_variable("PATH").value_or("/usr/bin:/bin"));
  if (!program) return std::nullopt;
  Command command{{*program, "-c", kVersionsScript}, caller_environment()};
  append(command.arguments, packages);
  Python python{.environment = python_variables()};
  for (const auto& line : split(capture(command).output, "\n")) {
    Strings words = split(line, " ");
    if (words.size() >= 3 && words[0] == "found") python.versions[words[1]] = line.substr(words[1].size() + 7);
  }
  python.program = value_or(python.versions, "program");
  return python.program.empty() ? std::nullopt : std::optional(python);
}

Python obtain_python(const StringMap& wanted, const DeploySettings& settings, const Store& store, bool offline,
                     Progress& progress) {
  Strings packages = {"numpy", "pip"};
  Strings releases;
  for (const auto& [name, series] : wanted) {
    packages.push_back(name);
    releases.push_back(trim(fmt::format("{} {}", name, series)));
  }
  auto base = python_on_path(packages);
  if (!base) throw failure("this machine lacks python3", "sudo apt-get install python3-pip");
  if (base->versions.contains("numpy") && has_releases(*base, wanted)) return *base;

  std::string python = "Python " + series_of(base->versions["python"]);
  std::string name = "python-" + short_hash(python + " " + wanted.at(settings.package)).substr(0, 12);
  fs::path folder = store.trees() / name;
  fs::path log = store.logs() / (name + ".log");
  FileLock lock = store.lock(name);
  // The environment's python3 is a link, which dangles if the Python that made it has been removed.
  Strings installed =
      fs::exists(folder / "bin/python3") ? split(read_file_or_empty(folder / "installed"), "\n") : Strings{};
  if (!std::ranges::all_of(releases, [&](const std::string& release) { return has(installed, release); })) {
    std::string description = python + " with " + join(releases, " and ");
    if (offline) throw failure("the cache has no " + description, "drop --offline, or put such a python3 on PATH");
    progress.begin("making an environment in the cache: " + description);
    fs::remove(log);
    if (installed.empty()) {
      make_empty_folder(folder);
      run_logged(base->command({"-m", "venv", "--without-pip", folder}), log, "making a Python environment");
    }
    install_packages(*base, wanted, settings, folder, log);
    append_file(folder / "installed", "\n" + join(releases, "\n"));
  }
  touch(folder);
  return {.program = folder / "bin/python3", .versions = wanted};
}

}  // namespace crosstorch
