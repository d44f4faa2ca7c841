#include "options.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "array.hpp"

namespace crosstorch::infer {

int parse_count(const std::string& option, const std::string& text) {
  int count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr == end && count > 0) return count;
  throw BadInput(option + " takes a positive number, not '" + text + "'");
}

// OpenMP takes the first number of a list, and ignores a value that is not a positive number.
int threads_from_environment() {
  const char* text = std::getenv("OMP_NUM_THREADS");
  return text == nullptr ? 0 : static_cast<int>(std::clamp<long>(std::strtol(text, nullptr, 10), 0, INT32_MAX));
}

namespace {

[[noreturn]] void refuse_usage(const std::string& reason) {
  const std::string usage = kUsage;
  throw BadInput(reason + "\n" + usage.substr(0, usage.size() - 1));
}

}  // namespace

Options parse_options(const std::vector<std::string>& words) {
  Options options;
  options.threads = threads_from_environment();
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    auto value = [&] {
      if (i + 1 == words.size() || words[i + 1].empty()) refuse_usage(word + " needs a value");
      return words[++i];
    };
    if (word == "-o") {
      options.folder = value();
    } else if (word == "--entry") {
      options.entry = value();
    } else if (word == "--weights") {
      options.weights = value();
    } else if (word == "--calls") {
      options.calls = value();
    } else if (word == "--threads") {
      options.threads = parse_count(word, value());
    } else if (word == "--repeat") {
      options.repeat = parse_count(word, value());
    } else if (word == "--profile") {
      options.profile = true;
    } else if (word == "-h" || word == "--help") {
      options.help = true;
    } else if (word.starts_with('-')) {
      refuse_usage("unknown option " + word);
    } else {
      options.inputs.push_back(word);
    }
  }
  if (options.profile && options.repeat == 0) options.repeat = 5;
  if (options.calls && (options.entry || options.repeat > 0 || !options.inputs.empty())) {
    refuse_usage("--calls takes no inputs, --entry or --repeat");
  }
  return options;
}

}  // namespace crosstorch::infer
