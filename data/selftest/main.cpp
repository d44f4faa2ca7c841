// selftest --list       prints the names of the checks, one a line
// selftest [NAME...]    runs those checks, or all: "RUN name", then "PASS name", "FAIL name: reason" or
//                       "SKIP name: reason"
//
// Exits with 1 if a check failed. Each line is flushed, so that a crash can be traced to the last "RUN".
#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include "check.hpp"

namespace {

using selftest::Check;

std::vector<std::string> all_names() {
  std::vector<std::string> names;
  for (const auto& check : Check::all()) names.push_back(check.first);
  return names;
}

// A library's message may start with blank lines and end with a backtrace.
std::string first_line(std::string text) {
  text.erase(0, text.find_first_not_of('\n'));
  return text.substr(0, text.find('\n'));
}

struct Result {
  std::string word;
  std::string reason;
};

Result result_of(const std::string& name) {
  const auto check = Check::all().find(name);
  if (check == Check::all().end()) return {"FAIL", "there is no such check"};
  try {
    check->second();
    return {"PASS", ""};
  } catch (const selftest::NotRun& lack) {
    return {"SKIP", lack.what()};
  } catch (const std::exception& error) {
    return {"FAIL", first_line(error.what())};
  } catch (...) {
    return {"FAIL", "an exception of an unknown type"};
  }
}

bool run(const std::string& name) {
  std::cout << "RUN " << name << '\n' << std::flush;
  const auto [word, reason] = result_of(name);
  std::cout << word << ' ' << name << (word == "PASS" ? "" : ": " + reason) << '\n' << std::flush;
  return word != "FAIL";
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments == std::vector<std::string>{"--list"}) {
    for (const auto& name : all_names()) std::cout << name << '\n';
    return 0;
  }
  bool passed = true;
  for (const auto& name : arguments.empty() ? all_names() : arguments) passed = run(name) && passed;
  return passed ? 0 : 1;
}
