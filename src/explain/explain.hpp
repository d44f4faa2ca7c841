// Matches a log against the diagnosis rules. Memory use does not depend on the size of the log or of its lines.
#pragma once

#include <functional>

#include "explain/mention.hpp"
#include "os/error.hpp"
#include "os/text.hpp"

namespace crosstorch {

class RuleSet;
struct Rule;

struct Diagnosis {
  const Rule* rule = nullptr;
  LogLine line;
  bool certain = true;

  bool operator==(const Diagnosis&) const = default;
};

struct Explanation {
  // Certain diagnoses come before guesses. Each group is in log order, because a cause precedes its effects.
  std::vector<Diagnosis> diagnoses;
  LogLine first_error;            // Its number is 0 if the log shows no failure.
  std::vector<LogLine> context;   // The first error and the neighbouring lines of the same message.
  std::vector<Mention> mentions;  // In log order, each once.

  bool operator==(const Explanation&) const = default;
};

// The result of each function points into `rule_set`. `next_bytes` returns an empty view at the end of the log.
Explanation explain(const RuleSet& rule_set, const std::function<std::string_view()>& next_bytes);
Explanation explain_text(const RuleSet& rule_set, std::string_view log);
// The path "-" means the standard input.
Explanation explain_file(const RuleSet& rule_set, const fs::path& log);

}  // namespace crosstorch
