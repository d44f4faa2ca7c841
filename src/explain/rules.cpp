#include "explain/rules.hpp"

#include <array>

#include "spec/document.hpp"

namespace crosstorch {
namespace {

constexpr const char* kCommonFile = "common.toml";
constexpr size_t kAdjacentDistance = 160;

struct ConditionKind {
  const char* key;
  MatchCondition defaults;
};

constexpr std::array<ConditionKind, 9> kConditionKinds = {{
    {"before", {.back = kAdjacentDistance}},
    {"after", {.ahead = kAdjacentDistance}},
    {"near", {.back = kNearDistance, .ahead = kNearDistance}},
    {"anywhere", {.anywhere = true}},
    {"unless", {.wanted = false}},
    {"unless_before", {.wanted = false, .back = kAdjacentDistance}},
    {"unless_after", {.wanted = false, .ahead = kAdjacentDistance}},
    {"unless_near", {.wanted = false, .back = kNearDistance, .ahead = kNearDistance}},
    {"unless_anywhere", {.wanted = false, .anywhere = true}},
}};

// Maps each byte to its normalized character, or to 0 if it is dropped.
constexpr auto kNormalizedBytes = [] {
  std::array<char, 256> normalized{};
  for (char character = '!'; character <= '~'; ++character) normalized[character] = character;
  for (char dropped : {'\'', '"', '`', '|', '>'}) normalized[dropped] = 0;
  normalized['\\'] = '/';
  return normalized;
}();

RE2::Options options(int megabytes) {
  RE2::Options result(RE2::Latin1);
  result.set_case_sensitive(false);
  result.set_never_capture(true);
  result.set_log_errors(false);
  result.set_max_mem(std::int64_t{megabytes} << 20U);
  return result;
}

std::unique_ptr<RE2> compile(const Table& table, const std::string& key, const std::string& text, bool whole_lines) {
  RE2::Options chosen = options(1);
  chosen.set_case_sensitive(whole_lines);
  chosen.set_longest_match(whole_lines);
  auto pattern = std::make_unique<RE2>(text, chosen);
  if (!pattern->ok())
    throw table.error_at_key(key, fmt::format("'{}' is not a valid RE2 pattern: {}", key, pattern->error()));
  if (RE2::FullMatch("", *pattern))
    throw table.error_at_key(key, fmt::format("'{}' is missing or matches anything", key));
  return pattern;
}

std::unique_ptr<RE2> line_pattern(const Table& table, const std::string& key) {
  constexpr const char* kNoLine = R"([^\x00-\xFF])";
  return compile(table, key, table.has(key) ? fmt::format("({})+", join(table.texts(key), "|")) : kNoLine, true);
}

std::string paragraph(const std::string& text) { return join(split(text, " \n"), " "); }

}  // namespace

void append_normalized(std::string_view text, std::string& normalized) {
  size_t size = normalized.size();
  normalized.resize(size + text.size());
  char* out = normalized.data() + size;
  const char* table = kNormalizedBytes.data();
  for (char byte : text) {
    char character = table[static_cast<unsigned char>(byte)];
    *out = character;
    out += character != 0 ? 1 : 0;
  }
  normalized.resize(out - normalized.data());
}

RuleSet::RuleSet(const DataFolders& data) : pattern_set_(options(32), RE2::UNANCHORED) {
  Table common = Table::load(data.require(fs::path("diagnoses") / kCommonFile));
  common.require_format(1).allow(
      {"format", "prefix", "harmless", "routine", "wrappers", "headings", "errors", "terms"});
  prefix = line_pattern(common, "prefix");
  not_an_error = line_pattern(common, "harmless");
  progress_line = line_pattern(common, "routine");
  wrapper = line_pattern(common, "wrappers");
  heading = line_pattern(common, "headings");
  Table terms = common.table("terms");
  for (const auto& name : terms.keys()) terms_["{" + name + "}"] = expand(terms, name, terms.one_or_more(name));
  for (const auto& kind : common.text_lists("errors")) errors.push_back(add_pattern(common, "errors", kind));
  for (const auto& name : data.list("diagnoses")) {
    if (name != kCommonFile && name.ends_with(".toml"))
      rules.push_back(read_rule(data.require("diagnoses/" + name), data));
  }
  for (const auto& message : Table::load(data.require(kMissingFile)).require_format(1).tables("message"))
    naming_messages.push_back(read_naming_message(message));
  if (!pattern_set_.Compile()) throw failure("the rules in diagnoses/ are too large to compile");
}

std::vector<bool> RuleSet::patterns_in(std::string_view normalized) const {
  std::vector<int> found;
  pattern_set_.Match({normalized.data(), normalized.size()}, &found);
  std::vector<bool> result(patterns_.size());
  for (int id : found) result[id] = true;
  return result;
}

const Rule* RuleSet::find(const std::string& id) const {
  auto rule = std::ranges::find(rules, id, &Rule::id);
  return rule == rules.end() ? nullptr : &*rule;
}

std::string RuleSet::expand(const Table& table, const std::string& key, const Strings& alternatives) const {
  static const RE2 kTerm(R"((\{[a-z_]+\}))");
  static const RE2 kRepeatedNothing(R"([ '"`>][?*+])");
  if (RE2::PartialMatch(join(alternatives, "|"), kRepeatedNothing)) {
    throw table.error_at_key(key, "a space or a quote cannot be repeated",
                             "patterns ignore them: leave out the ?, * or +");
  }
  std::string text = join(split(join(alternatives, "|"), " \n'\"`>"), "");
  for (std::string term; RE2::PartialMatch(text, kTerm, &term);) {
    if (!terms_.contains(term)) throw table.error_at_key(key, fmt::format("{} is not a term of {}", term, kCommonFile));
    text = replace_all(text, term, terms_.at(term));
  }
  return "(" + text + ")";
}

PatternId RuleSet::add_pattern(const Table& table, const std::string& key, const Strings& alternatives) {
  std::string text = expand(table, key, alternatives);
  auto known = std::ranges::find_if(patterns_, [&](const auto& each) { return each->pattern() == text; });
  if (known != patterns_.end()) return known - patterns_.begin();
  patterns_.push_back(compile(table, key, text, false));
  return pattern_set_.Add(text, nullptr);
}

// `keys` are the keys that the table may have besides the match and its conditions.
Signature RuleSet::read_signature(const Table& table, Strings keys) {
  keys.emplace_back("match");
  for (const auto& kind : kConditionKinds) keys.emplace_back(kind.key);
  table.allow(keys);
  Signature signature{.match = add_pattern(table, "match", table.one_or_more("match")),
                      .certain = table.flag("certain", true) && !table.has("also_fits"),
                      .also_fits = table.one_or_more("also_fits")};
  for (const auto& kind : kConditionKinds) {
    if (!table.has(kind.key)) continue;
    signature.conditions.push_back(kind.defaults);
    signature.conditions.back().pattern = add_pattern(table, kind.key, table.one_or_more(kind.key));
  }
  return signature;
}

NamingMessage RuleSet::read_naming_message(const Table& table) {
  const Strings kinds(kMentionKinds.begin(), kMentionKinds.end());
  auto kind = std::ranges::find(kinds, table.required_text("kind"));
  if (kind == kinds.end()) throw table.error_at_key("kind", "unknown kind", suggest(table.text("kind"), kinds));
  RE2::Options capturing(RE2::Latin1);
  capturing.set_log_errors(false);
  auto names = std::make_unique<RE2>(table.required_text("names"), capturing);
  if (names->NumberOfCapturingGroups() < 1)
    throw table.error_at_key("names", "'names' must be an RE2 pattern with a group");
  return {static_cast<Mention::Kind>(kind - kinds.begin()), read_signature(table, {"kind", "names", "lines"}),
          static_cast<size_t>(table.number("lines", 1)), std::move(names)};
}

Rule RuleSet::read_rule(const fs::path& file, const DataFolders& data) {
  Table table = Table::load(file);
  table.require_format(1).allow({"format", "topic", "title", "example", "cause", "fix", "command", "sign"});
  Rule rule{.id = file.stem(),
            .topic = table.required_text("topic"),
            .title = table.required_text("title"),
            .example = table.required_text("example"),
            .cause = paragraph(table.required_text("cause")),
            .fix = paragraph(table.required_text("fix")),
            .command = table.text("command")};
  for (const auto& signature : table.tables("sign")) {
    rule.signatures.push_back(read_signature(signature, {"certain", "also_fits"}));
    for (const auto& id : rule.signatures.back().also_fits) {
      if (id + ".toml" == kCommonFile || !data.find("diagnoses/" + id + ".toml"))
        throw signature.error_at_key("also_fits", fmt::format("there is no rule '{}'", id));
    }
  }
  if (rule.signatures.empty()) throw table.error_at_key("sign", "a rule needs at least one [[sign]]");
  return rule;
}

}  // namespace crosstorch
