// The rules of data/diagnoses, compiled. common.toml in that folder describes their format.
//
// Patterns are matched against a log's normalized text: its printable ASCII without spaces, quotes, `|` and `>`. Line
// wrapping and the style of quotes therefore do not affect a match.
#pragma once

#include <re2/re2.h>
#include <re2/set.h>

#include <memory>
#include <optional>

#include "explain/mention.hpp"
#include "spec/data_folders.hpp"

namespace crosstorch {

class Table;

// Appends the normalized form of `text`, in which a backslash is a slash.
void append_normalized(std::string_view text, std::string& normalized);

// An index into a RuleSet's patterns.
using PatternId = size_t;

// How far a `near` condition looks on each side of a match, in normalized characters.
constexpr size_t kNearDistance = 1500;

// A pattern that must, or must not, occur around a match.
struct MatchCondition {
  PatternId pattern = 0;
  bool wanted = true;
  bool anywhere = false;
  size_t back = 0;   // How many normalized characters before the match are searched.
  size_t ahead = 0;  // How many normalized characters after the match are searched.
};

// One message that indicates a rule's cause. In a rule file it is a [[sign]] table.
struct Signature {
  PatternId match = 0;
  std::vector<MatchCondition> conditions;
  bool certain = true;  // False if other causes give the same message.
  Strings also_fits;    // The ids of the rules for those other causes, which are reported with this one.
};

struct Rule {
  std::string id;
  std::string topic;
  std::string title;
  std::string example;  // A message that a reader may search the troubleshooting page for.
  std::string cause;
  std::string fix;
  std::string command;  // A crosstorch command that avoids or examines the failure, or empty.
  std::vector<Signature> signatures;
};

// A message that names something, such as a missing header. In missing.toml it is a [[message]] table.
struct NamingMessage {
  Mention::Kind kind{};
  Signature signature;
  size_t lines = 1;            // Over how many lines the message may be wrapped.
  std::unique_ptr<RE2> names;  // Captures the name, and then its components, from text that is not normalized.
};

class RuleSet {
 public:
  explicit RuleSet(const DataFolders& data);

  const RE2& pattern(PatternId id) const { return *patterns_[id]; }
  size_t pattern_count() const { return patterns_.size(); }
  // Returns for each pattern whether it occurs in the text, using one pass for all patterns.
  std::vector<bool> patterns_in(std::string_view normalized) const;

  // Returns null if there is no rule with this id.
  const Rule* find(const std::string& id) const;

  std::vector<NamingMessage> naming_messages;
  std::vector<Rule> rules;        // Sorted by id.
  std::vector<PatternId> errors;  // Patterns of error messages, the most specific kind first.
  // The next five patterns are matched against whole lines that are not normalized.
  std::unique_ptr<RE2> prefix;         // What a build system or a logger puts before each line.
  std::unique_ptr<RE2> not_an_error;   // A line that is never an error, even if it quotes one.
  std::unique_ptr<RE2> progress_line;  // A build tool's own output, which ends an error message.
  std::unique_ptr<RE2> wrapper;        // An error that only says that another error occurred.
  std::unique_ptr<RE2> heading;        // An error whose content is on the next line.

 private:
  std::string expand(const Table& table, const std::string& key, const Strings& alternatives) const;
  PatternId add_pattern(const Table& table, const std::string& key, const Strings& alternatives);
  Signature read_signature(const Table& table, Strings keys);
  NamingMessage read_naming_message(const Table& table);
  Rule read_rule(const fs::path& file, const DataFolders& data);

  StringMap terms_;
  std::vector<std::unique_ptr<RE2>> patterns_;
  RE2::Set pattern_set_;
};

}  // namespace crosstorch
