// `init` writes a CMake project from the templates in data/project/, and a settings file from the command line.
#include <fcntl.h>
#include <toml++/toml.h>

#include <sstream>

#include "cli/build_options.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "deploy/input_checks.hpp"
#include "doctor/model.hpp"
#include "model/usage.hpp"
#include "os/files.hpp"
#include "pipeline/build.hpp"
#include "pipeline/newest_series.hpp"
#include "sdk/installer.hpp"
#include "spec/document.hpp"

namespace crosstorch {
namespace {

// The presets and the .gitignore in data/project/common/ name this folder too.
constexpr const char* kProjectSdk = "sdk";
constexpr const char* kIgnoreFile = ".gitignore";

struct InitFlags {
  std::string target;
  std::string model;
  BuildOptions options;
};

// Each build option has a key of its own name in the settings file. A flag --no-NAME is the key NAME set to false.
void add_setting(toml::table& settings, const GivenOption& option) {
  std::string key = option.name == "-D" ? "define" : replace_all(option.name.substr(2), "-", "_");
  if (const auto* flag = std::get_if<bool>(&option.value)) {
    bool is_negated = key.starts_with("no_");
    settings.insert_or_assign(is_negated ? key.substr(3) : key, *flag != is_negated);
  } else if (const auto* number = std::get_if<int>(&option.value)) {
    settings.insert_or_assign(key, *number);
  } else if (const auto* list = std::get_if<Strings>(&option.value)) {
    toml::array values;
    for (const auto& each : *list) values.push_back(each);
    settings.insert_or_assign(key, values);
  } else if (const auto& text = std::get<std::string>(option.value); !text.empty()) {
    settings.insert_or_assign(key, text);
  }
}

std::string settings_text(const std::string& target, const std::vector<GivenOption>& options) {
  toml::table settings{{"format", 1}, {"target", target}, {"output", kProjectSdk}};
  for (const auto& option : options) {
    if (option.name != "--model") add_setting(settings, option);
  }
  std::ostringstream text;
  text << "# The options of `crosstorch build`, which makes the SDK.\n"
       << toml::toml_formatter(settings, toml::format_flags::allow_unicode_strings) << '\n';
  if (toml::parse(text.str()) != settings)
    throw bad_input(fmt::format("an argument is not valid UTF-8, so {} cannot hold it", kSettingsFile));
  return text.str();
}

// Returns the path as a quoted CMake argument. A file inside the project gets a relative path, so the project can move.
std::string cmake_path_argument(const fs::path& file) {
  fs::path absolute = fs::weakly_canonical(fs::absolute(file).parent_path()) / file.filename();
  fs::path relative = absolute.lexically_relative(fs::current_path());
  std::string path = stays_inside(relative) ? relative : absolute;
  if (path.find_first_of(";\\|\r\n") != std::string::npos) {
    throw bad_input(fmt::format("CMake and Ninja cannot use the path {}", shell_word(path)),
                    "give the model a path without ';', '\\', '|' or a line break");
  }
  return '"' + replace_all(replace_all(path, "\"", "\\\""), "$", "\\$") + '"';
}

// Returns C++ that calls the model. The variables are numbered, because a name from the file may not be valid C++.
std::string call_of_model(Model model) {
  for (auto& method : model.methods) {
    for (size_t i = 0; i < method.arguments.size(); ++i) method.arguments[i].name = fmt::format("input{}", i);
  }
  return replace_all(example_code(model, "network"), "\n", "\n  ");
}

// Returns the folder of data/project/ with the first program that suits the SDK's packages and the model's format.
std::string choose_program(const Plan& plan, const Request& request, const std::string& model_format,
                           const DataFolders& data) {
  Table programs = Table::load(data.require("project/programs.toml"));
  std::string missing;
  for (const auto& program : programs.require_format(1).allow({"format", "program"}).tables("program")) {
    program.allow({"folder", "model", "needs", "unless"});
    auto is_requested = [&](const std::string& name) {
      return request.wanted.contains(name) && request.wanted.at(name);
    };
    if (program.text("model") != model_format || std::ranges::any_of(program.texts("unless"), is_requested)) continue;
    Strings needs = program.texts("needs");
    std::erase_if(needs, [&](const std::string& name) { return has(plan.sysroot, name); });
    if (needs.empty()) return program.inner_path("folder");
    missing = join(needs, ",");
  }
  throw bad_input(fmt::format("the program needs {}, which these options leave out of the SDK", missing),
                  "remove it from --without");
}

// Returns the project's files by name. A program's own template replaces the common template of the same name.
StringMap fill_project(const std::string& program, StringMap values, const DataFolders& data) {
  StringMap files;
  for (const fs::path& folder : {fs::path("project/common"), fs::path("project") / program}) {
    for (const auto& name : data.list(folder)) {
      if (!name.ends_with(".in")) continue;
      // DataFolders does not list hidden files, so a template's name spells a leading dot as "dot-".
      std::string file = fs::path(name.starts_with("dot-") ? "." + name.substr(4) : name).stem();
      files[file] = read_file(data.require(folder / name));
    }
  }
  values["libraries"] = fill_names(files["libraries.cmake"], values);
  files.erase("libraries.cmake");
  for (auto& [name, text] : files) text = fill_names(text, values);
  return files;
}

// Writes nothing if a file is in the way. A new repository often has a .gitignore already, so that one is only kept.
void write_project(const StringMap& files) {
  Strings conflicts;
  for (const auto& [name, text] : files) {
    if (name != kIgnoreFile && present(name) && !(fs::is_regular_file(name) && read_file(name) == text))
      conflicts.push_back(name);
  }
  if (!conflicts.empty()) {
    throw bad_input(fmt::format("this folder already has {}; nothing was written", join(conflicts, ", ")),
                    "run init in an empty folder, and copy the files that you want from there");
  }
  for (const auto& [name, text] : files) {
    if (!present(name)) {
      File(name, O_WRONLY | O_CREAT | O_EXCL).write(text);
      fmt::print("wrote {}\n", name);
    } else if (fs::is_regular_file(name) && read_file(name) == text) {
      fmt::print("kept {}\n", name);
    } else {
      fmt::print("kept {}; add these lines to it: {}\n", name, join(split(text, "\n"), " "));
    }
  }
}

// The error's own advice is to use -o, which init does not have.
void require_room_for_sdk() {
  try {
    require_usable_output(kProjectSdk);
  } catch (const Error& error) {
    throw Error(error.exit, error.what(), "start the project in another folder");
  }
}

void print_systems(const Plan& plan) {
  std::string glibc = plan.base.glibc.empty() ? "" : fmt::format(" (glibc {})", plan.base.glibc);
  fmt::print("the program will start on {}{}\n", plan.base.runs_on, glibc);
  if (!plan.base.source.suite.empty() && !plan.distribution)
    fmt::print(
        "to build for one system and its libraries, add os = \"NAME\" to {}; crosstorch targets lists the names\n",
        kSettingsFile);
}

int init_project(const InitFlags& flags, std::vector<GivenOption> given) {
  DataFolders data = DataFolders::standard();
  Request request = apply_build_options(flags.options, {.target = flags.target});
  std::string model_format;
  StringMap values;
  if (!flags.model.empty()) {
    Model model = read_deployable_model(flags.model, data);
    bool is_exported = model.format == Model::Format::kExported;
    model_format = is_exported ? "exported" : "torchscript";
    values = {{"model", cmake_path_argument(flags.model)}, {"example", call_of_model(model)}};
    if (is_exported && flags.options.torch.empty()) {
      request.set_version("torch", doctor::release_for_export(model));
      given.push_back({"--torch", doctor::release_for_export(model)});
    }
  }
  require_room_for_sdk();
  Terminal terminal;
  if (std::string series = newest_series("torch", request, data, terminal); !series.empty()) {
    request.set_version("torch", series);
    given.push_back({"--torch", series});
  }
  terminal.clear();
  Plan plan = preview_plan(request, data);
  std::string program = choose_program(plan, request, model_format, data);
  StringMap files = fill_project(program, values, data);
  files[kSettingsFile] = settings_text(flags.target, given);
  write_project(files);
  if (flags.options.os.empty()) print_systems(plan);
  fmt::print(
      "next: crosstorch build && cmake --preset default && cmake --build --preset default && "
      "ctest --preset default\n");
  return 0;
}

}  // namespace

void add_init(Arguments& program) {
  auto flags = std::make_shared<InitFlags>();
  Arguments command = program.command("init", "Write a new CMake project into the current folder");
  command.required("target", "", flags->target, "A name, an alias, a TOML file, or native")
      .optional("--model", "FILE", flags->model, "A TorchScript or torch.export model for the program to load");
  add_build_options(command, flags->options);
  add_slim_option(command, flags->options);
  command.action([flags, command] { return init_project(*flags, command.given()); });
}

}  // namespace crosstorch
