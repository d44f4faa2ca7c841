// The rules of data/diagnoses, compiled. docs/troubleshooting.md describes their format.
//
// Patterns see only a log's "letters": printable ASCII without spaces, quotes, `|` and `>`. Where a line is wrapped,
// and how a name is quoted, thus cannot matter.
#pragma once

#include <re2/re2.h>
#include <re2/set.h>

#include <memory>
#include <optional>

#include "spec/data_folders.hpp"

namespace crosstorch {

class Table;

// Appends the letters of `text`. A backslash becomes a slash.
void append_letters(std::string_view text, std::string& letters);

// An index into the rule book's patterns.
using PatternId = size_t;

// In letters, on each side of a match.
constexpr size_t kNear = 1500;

// A pattern that must, or must not, occur around a match.
struct LineTest {
  PatternId pattern = 0;
  bool wanted = true;
  bool anywhere = false;
  size_t back = 0;
  size_t ahead = 0;
};

// One way in which a cause shows.
struct Sign {
  PatternId match = 0;
  std::vector<LineTest> conditions;
  bool certain = true;  // If not, other causes look the same.
};

struct Rule {
  std::string id;
  std::string topic;
  std::string title;
  std::string example;  // A message that a reader may search the troubleshooting page for.
  std::string cause;
  std::string fix;
  std::string command;  // Empty if crosstorch has no way around it.
  std::vector<Sign> signs;
};

class RuleBook {
 public:
  explicit RuleBook(const DataFolders& data);

  const RE2& pattern(PatternId id) const { return *patterns_[id]; }
  size_t pattern_count() const { return patterns_.size(); }
  // For each pattern, whether it occurs. One pass decides all of them.
  std::vector<bool> occurring(std::string_view letters) const;

  std::vector<Rule> rules;        // By id.
  std::vector<PatternId> errors;  // What a failure looks like, the most telling kind first.
  // These see whole lines as they are.
  std::unique_ptr<RE2> prefix;    // What a build system or a logger puts before each line.
  std::unique_ptr<RE2> harmless;  // A line that is no error, whatever it quotes.
  std::unique_ptr<RE2> routine;   // A line that belongs to no message.

 private:
  std::string expand(const Table& table, const std::string& key, const Strings& alternatives) const;
  PatternId add_pattern(const Table& table, const std::string& key, const Strings& alternatives);
  Sign read_sign(const Table& table);
  Rule read_rule(const fs::path& file);

  StringMap terms_;
  std::vector<std::unique_ptr<RE2>> patterns_;
  RE2::Set all_;
};

}  // namespace crosstorch
