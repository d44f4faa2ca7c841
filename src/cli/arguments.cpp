#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>

namespace crosstorch {
namespace {

const CLI::App& innermost(const CLI::App& app) {
  return app.get_subcommands().empty() ? app : innermost(*app.get_subcommands().front());
}

Error usage_error(const CLI::App& top, const CLI::ParseError& error) {
  const CLI::App& app = innermost(top);
  std::string help = &app == &top ? "see crosstorch --help"
                                  : fmt::format("see crosstorch {} --help", top.get_subcommands().front()->get_name());
  Strings extras = app.remaining();
  if (extras.empty()) return bad_input(error.what(), help);
  std::string word = extras.front().substr(0, extras.front().find('='));
  Strings known;
  for (const auto* command : app.get_subcommands({})) known.push_back(command->get_name());
  if (!word.starts_with('-') && !known.empty())
    return bad_input(fmt::format("unknown command '{}'", word), suggest(word, known));
  if (!word.starts_with('-')) return bad_input(fmt::format("unexpected argument '{}'", word), help);
  known.clear();
  for (const auto* option : app.get_options()) {
    if (!option->get_positional()) known.push_back(option->get_name());
  }
  return bad_input(fmt::format("unknown option '{}'", word), suggest(word, known));
}

}  // namespace

Arguments Arguments::command(const std::string& name, const std::string& help) {
  app_.require_subcommand(1);
  return {*app_.add_subcommand(name, help), line_};
}

Arguments& Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
  return *this;
}

Arguments& Arguments::optional(const std::string& name, const std::string& label, std::string& value,
                               const std::string& help) {
  app_.add_option(name, value, help)->type_name(label)->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  return *this;
}

Arguments& Arguments::required(const std::string& name, const std::string& label, std::string& value,
                               const std::string& help) {
  app_.add_option(name, value, help)->type_name(label)->required();
  return *this;
}

Arguments& Arguments::several(const std::string& name, const std::string& label, Strings& values,
                              const std::string& help) {
  app_.add_option(name, values, help)->type_name(label)->required();
  return *this;
}

Arguments& Arguments::repeated(const std::string& name, const std::string& label, Strings& values,
                               const std::string& help) {
  app_.add_option(name, values, help)->type_name(label)->allow_extra_args(false);
  return *this;
}

Arguments& Arguments::count(const std::string& name, int& value, const std::string& help, int maximum) {
  CLI::Option* option = app_.add_option(name, value, help);
  line_.counts.insert(option->type_name("N")->check(CLI::Range(1, maximum).description("")));
  return *this;
}

// CLI11 does not parse these words, because it would split a word such as [a,b] into a list.
Arguments& Arguments::rest(const std::string& label, Strings& values) {
  app_.footer("Then: -- " + label);
  app_.prefix_command()->parse_complete_callback([&app = app_, &line = line_, &values, label] {
    values = app.remaining();
    if (!values.empty() && values.front().starts_with('-')) throw CLI::ExtrasError(values);
    if (!values.empty() && line.has_tail) values.emplace_back("--");
    append(values, std::exchange(line.tail, {}));
    if (values.empty()) throw CLI::RequiredError(label);
  });
  return *this;
}

void Arguments::action(const Action& action) {
  app_.final_callback([&line = line_, action] { line.chosen = action; });
}

std::vector<GivenOption> Arguments::given() const {
  std::vector<GivenOption> options;
  for (const CLI::Option* option : app_.get_options()) {
    if (option->count() == 0 || option->get_positional()) continue;
    GivenOption& given = options.emplace_back(option->get_name());
    if (option->get_expected_max() == 0) {
      given.value = option->as<bool>();
    } else if (option->get_expected_max() > 1) {
      given.value = option->results();
    } else if (line_.counts.contains(option)) {
      given.value = option->as<int>();
    } else {
      given.value = option->results().back();
    }
  }
  return options;
}

int run_command_line(int argc, char** argv, const std::string& version,
                     const std::function<void(Arguments&)>& declare) {
  CLI::App app("libtorch, torchvision and OpenCV for another device, as one proven SDK", "crosstorch");
  app.set_version_flag("--version", "crosstorch " + version);
  char** dashes = std::find(argv, argv + argc, std::string_view("--"));
  Arguments::Line line{.has_tail = dashes != argv + argc, .tail = {std::min(dashes + 1, argv + argc), argv + argc}};
  Arguments arguments(app, line);
  declare(arguments);
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::Success& request_for_help) {
    return app.exit(request_for_help);
  } catch (const CLI::ParseError& error) {
    throw usage_error(app, error);
  }
  if (!line.tail.empty()) throw bad_input(fmt::format("unexpected argument '{}' after --", line.tail.front()));
  return line.chosen();
}

}  // namespace crosstorch
