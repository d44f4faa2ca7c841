#include "options.hpp"

#include <charconv>
#include <cmath>
#include <cstdlib>

#include "../infer/array.hpp"
#include "../infer/options.hpp"

namespace crosstorch::train {
namespace {

using infer::BadInput;

[[noreturn]] void refuse_usage(const std::string& reason) {
  const std::string usage = kUsage;
  throw BadInput(reason + "\n" + usage.substr(0, usage.size() - 1));
}

double parse_rate(const std::string& text) {
  char* end = nullptr;
  const double rate = std::strtod(text.c_str(), &end);
  if (*end == '\0' && rate >= 0 && std::isfinite(rate)) return rate;
  throw BadInput("--lr takes a number such as 0.001, not '" + text + "'");
}

std::uint64_t parse_seed(const std::string& text) {
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
  if (error == std::errc() && *end == '\0') return seed;
  throw BadInput("--seed takes a whole number of at least 0, not '" + text + "'");
}

// `value` takes the next word.
template <typename Value>
void parse_word(const std::string& word, const Value& value, Options& options) {
  if (word == "-o") {
    options.output = value();
  } else if (word == "--epochs") {
    options.epochs = infer::parse_count(word, value());
  } else if (word == "--lr") {
    options.learning_rate = parse_rate(value());
  } else if (word == "--seed") {
    options.seed = parse_seed(value());
  } else if (word == "--no-shuffle") {
    options.shuffles = false;
  } else if (word == "--batch-size") {
    options.batch_size = infer::parse_count(word, value());
  } else if (word == "--weights") {
    options.weights = value();
  } else if (word == "--resume") {
    options.resumes = true;
  } else if (word == "--checkpoint-steps") {
    options.checkpoint_steps = infer::parse_count(word, value());
  } else if (word == "--threads") {
    options.threads = infer::parse_count(word, value());
  } else if (word == "--profile") {
    options.profile = true;
  } else if (word == "--json") {
    options.json = true;
  } else if (word == "-h" || word == "--help") {
    options.help = true;
  } else if (word.starts_with('-')) {
    refuse_usage("unknown option " + word);
  } else {
    options.files.push_back(word);
  }
}

}  // namespace

Options parse_options(const std::vector<std::string>& words) {
  Options options;
  options.threads = infer::threads_from_environment();
  for (std::size_t i = 0; i < words.size(); ++i) {
    auto value = [&] {
      if (i + 1 == words.size() || words[i + 1].empty()) refuse_usage(words[i] + " needs a value");
      return words[++i];
    };
    parse_word(words[i], value, options);
  }
  if (options.output.empty() && !options.help) refuse_usage("-o must name the file for the trained weights");
  return options;
}

}  // namespace crosstorch::train
