// Declares and parses the command line. It wraps CLI11, so that only one file includes that library's large header.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "os/error.hpp"
#include "os/text.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace crosstorch {

// An option that the command line has. The value's type is that of the variable with which the option was declared.
struct GivenOption {
  std::string name;  // The long name if the option has one, as in --jobs or -D.
  std::variant<bool, int, std::string, Strings> value;
};

// Declares one command's arguments. Parsing writes to the variables, so they must live until the action has run.
class Arguments {
 public:
  using Action = std::function<int()>;

  // The parser's state, which all commands share.
  struct Line {
    bool has_tail = false;
    Strings tail;                         // The words after `--`.
    Action chosen;                        // The action of the command that the line names.
    std::set<const CLI::Option*> counts;  // The options that count() declared.
  };

  Arguments(CLI::App& app, Line& line) : app_(app), line_(line) {}

  Arguments command(const std::string& name, const std::string& help);
  Arguments& flag(const std::string& name, bool& value, const std::string& help);
  // A name without dashes declares a positional argument.
  Arguments& optional(const std::string& name, const std::string& label, std::string& value, const std::string& help);
  Arguments& required(const std::string& name, const std::string& label, std::string& value, const std::string& help);
  Arguments& repeated(const std::string& name, const std::string& label, Strings& values, const std::string& help);
  // Declares a positional argument that takes all the words.
  Arguments& several(const std::string& name, const std::string& label, Strings& values, const std::string& help);
  // Accepts an integer from 1 to `maximum`.
  Arguments& count(const std::string& name, int& value, const std::string& help, int maximum = 4096);
  // Collects all words after `--`, or from the first positional argument on. At least one word is required.
  Arguments& rest(const std::string& label, Strings& values);
  // Sets the function that runs the command and returns the exit status.
  void action(const Action& action);
  // Returns this command's options that the parsed line has, without the positional arguments.
  std::vector<GivenOption> given() const;

 private:
  CLI::App& app_;
  Line& line_;
};

// Calls `declare` to add the commands, parses the line, runs the named command and returns its exit status.
int run_command_line(int argc, char** argv, const std::string& version, const std::function<void(Arguments&)>& declare);

}  // namespace crosstorch
