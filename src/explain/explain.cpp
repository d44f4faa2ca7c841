#include "explain/explain.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <tuple>

#include "explain/log_reader.hpp"
#include "explain/ranking.hpp"
#include "explain/window.hpp"
#include "os/files.hpp"

namespace crosstorch {
namespace {

constexpr size_t kReadSize = size_t{64} * 1024;
constexpr size_t kLinesBefore = 2;
constexpr size_t kLinesAfter = 6;
// Only this many messages of each form are read for names, which bounds the time and the memory.
constexpr size_t kMostNamingMessages = 200;
// Shorter lines are not searched for a prefix, which keeps a log of very short lines fast.
constexpr size_t kShortestPrefixed = 7;

std::string_view without_prefix(std::string_view line, const RE2& prefix) {
  re2::StringPiece found;
  bool has_prefix = line.size() >= kShortestPrefixed &&
                    prefix.Match({line.data(), line.size()}, 0, line.size(), RE2::ANCHOR_START, &found, 1);
  return has_prefix ? line.substr(found.size()) : line;
}

// Tests one condition against successive matches. It caches the next occurrence of the condition's pattern, so all the
// tests together scan the window once.
class ConditionScanner {
 public:
  ConditionScanner(const Window& window, const RE2& pattern, const MatchCondition& condition)
      : window_(window), pattern_(pattern), condition_(condition) {}

  bool holds(Span match) {
    size_t from = match.begin - std::min(match.begin, condition_.back);
    if (!next_ || *next_ < from) next_ = window_.find(pattern_, from).value_or(Span{.begin = std::string::npos}).begin;
    return (*next_ < match.end + condition_.ahead) == condition_.wanted;
  }

 private:
  const Window& window_;
  const RE2& pattern_;
  const MatchCondition& condition_;
  std::optional<size_t> next_;
};

class LogSearch {
 public:
  explicit LogSearch(const RuleSet& rule_set)
      : rule_set_(rule_set),
        in_log_(rule_set.pattern_count()),
        error_rank_(error_rank(rule_set.errors.size(), false)) {}

  void add(std::string_view line, std::uint64_t number) {
    window_.add(without_prefix(line, *rule_set_.prefix), number);
    if (!window_.full()) return;
    search_window(false);
    window_.slide();
  }

  Explanation finish() {
    search_window(true);
    std::vector<RuleMatch> matches;
    for (const auto& rule : rule_set_.rules) {
      if (auto match = diagnose(rule)) matches.push_back(*match);
    }
    result_.diagnoses = rank_matches(matches, rule_set_);
    std::ranges::sort(result_.mentions, {},
                      [](const Mention& each) { return std::tie(each.line.number, each.kind, each.name); });
    return result_;
  }

 private:
  void search_window(bool last) {
    unsearched_ = window_.unsearched(last);
    in_window_ = rule_set_.patterns_in(window_.normalized());
    for (size_t id = 0; id < in_window_.size(); ++id) in_log_[id] = in_log_[id] || in_window_[id];
    for (size_t kind = 0; error_rank(kind, false) < error_rank_; ++kind) find_first_error(kind);
    for (const auto& rule : rule_set_.rules) {
      if (std::ranges::any_of(rule.signatures, [&](const Signature& signature) { return is_final(signature); }))
        continue;
      for (const auto& signature : rule.signatures) {
        if (!matches_.contains(&signature)) find_signature(signature);
      }
    }
    for (const auto& message : rule_set_.naming_messages) find_mentions(message);
  }

  // Whether the signature has matched, and nothing later in the log can cancel that match or rank above it.
  bool is_final(const Signature& signature) const {
    auto is_settled = [&](const MatchCondition& each) {
      return !each.anywhere || (each.wanted && in_log_[each.pattern]);
    };
    return signature.certain && matches_.contains(&signature) && std::ranges::all_of(signature.conditions, is_settled);
  }

  template <typename Test>
  std::optional<Span> first_match(PatternId id, const Test& accept) const {
    if (!in_window_[id]) return std::nullopt;
    auto match = window_.find(rule_set_.pattern(id), unsearched_.begin);
    while (match && match->begin < unsearched_.end && !accept(*match))
      match = window_.find(rule_set_.pattern(id), match->end);
    return match && match->begin < unsearched_.end ? match : std::nullopt;
  }

  // Passes each match that meets the conditions on its surroundings to `is_last`, until that returns true.
  void visit_matches(const Signature& signature, const std::function<bool(Span)>& is_last) const {
    std::vector<ConditionScanner> scanners;
    for (const auto& condition : signature.conditions) {
      if (condition.anywhere) continue;
      if (condition.wanted && !in_window_[condition.pattern]) return;
      if (in_window_[condition.pattern])
        scanners.emplace_back(window_, rule_set_.pattern(condition.pattern), condition);
    }
    first_match(signature.match, [&](Span span) {
      return std::ranges::all_of(scanners, [&](ConditionScanner& each) { return each.holds(span); }) && is_last(span);
    });
  }

  void find_signature(const Signature& signature) {
    visit_matches(signature, [&](Span span) {
      matches_[&signature] = trimmed(window_.line_of(span));
      return true;
    });
  }

  void find_mentions(const NamingMessage& message) {
    size_t& count = messages_read_[&message];
    if (count == kMostNamingMessages) return;
    visit_matches(message.signature, [&](Span span) {
      read_mention(message, window_.line_of(span));
      return ++count == kMostNamingMessages;
    });
  }

  void read_mention(const NamingMessage& message, size_t index) {
    Strings lines;
    for (size_t each = index; each < std::min(index + message.lines, window_.line_count()); ++each)
      lines.push_back(trimmed(each).text);
    Mention mention{.kind = message.kind, .line = trimmed(index)};
    std::string components;
    bool has_components = message.names->NumberOfCapturingGroups() > 1;
    if (has_components ? !RE2::PartialMatch(join(lines, " "), *message.names, &mention.name, &components)
                       : !RE2::PartialMatch(join(lines, " "), *message.names, &mention.name))
      return;
    mention.components = split(components, " ");
    auto is_same = [&](const Mention& each) {
      return each.kind == mention.kind && each.name == mention.name && each.components == mention.components;
    };
    if (std::ranges::none_of(result_.mentions, is_same)) result_.mentions.push_back(mention);
  }

  void find_first_error(size_t kind) {
    first_match(rule_set_.errors[kind], [&](Span span) {
      size_t index = window_.line_of(span);
      if (line_matches(*rule_set_.not_an_error, index)) return false;
      bool is_wrapper = line_matches(*rule_set_.wrapper, index);
      if (line_matches(*rule_set_.heading, index) && index + 1 < window_.line_count()) ++index;
      offer_error(index, error_rank(kind, is_wrapper));
      return !is_wrapper;
    });
  }

  // A wrapper ranks after the other errors of its kind, and before those of the next kind.
  static size_t error_rank(size_t kind, bool is_wrapper) { return (2 * kind) + (is_wrapper ? 1 : 0); }

  void offer_error(size_t index, size_t rank) {
    if (rank >= error_rank_) return;
    error_rank_ = rank;
    result_.first_error = trimmed(index);
    result_.context = message_around(index);
  }

  std::vector<LogLine> message_around(size_t index) const {
    size_t first = index;
    size_t last = index;
    auto is_context = [&](size_t each) {
      return !line_matches(*rule_set_.progress_line, each) && !line_matches(*rule_set_.not_an_error, each);
    };
    while (first > 0 && index - first < kLinesBefore && is_context(first - 1)) --first;
    while (last + 1 < window_.line_count() && last - index < kLinesAfter &&
           !line_matches(*rule_set_.progress_line, last + 1))
      ++last;
    std::vector<LogLine> lines;
    for (size_t each = first; each <= last; ++each) lines.push_back(window_.line(each));
    return lines;
  }

  bool line_matches(const RE2& kind, size_t index) const { return RE2::PartialMatch(window_.line(index).text, kind); }

  LogLine trimmed(size_t index) const {
    LogLine line = window_.line(index);
    return {trim(line.text), line.number};
  }

  std::optional<RuleMatch> diagnose(const Rule& rule) const {
    auto holds = [&](const MatchCondition& each) { return !each.anywhere || in_log_[each.pattern] == each.wanted; };
    std::optional<RuleMatch> best;
    for (const auto& signature : rule.signatures) {
      if (!matches_.contains(&signature) || !std::ranges::all_of(signature.conditions, holds)) continue;
      RuleMatch candidate{{&rule, matches_.at(&signature), signature.certain}, &signature};
      if (!best || ranks_before(candidate, *best)) best = candidate;
    }
    return best;
  }

  const RuleSet& rule_set_;
  Window window_;
  Span unsearched_;
  std::vector<bool> in_window_;  // For each pattern, whether it occurs in the current window.
  std::vector<bool> in_log_;     // For each pattern, whether it has occurred in the log so far.
  std::map<const Signature*, LogLine> matches_;
  std::map<const NamingMessage*, size_t> messages_read_;
  size_t error_rank_;  // The rank of the best error found so far.
  Explanation result_;
};

Explanation explain_standard_input(const RuleSet& rule_set) {
  std::string buffer(kReadSize, 0);
  return explain(rule_set, [&] {
    ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count < 0) throw system_failure("read", "the standard input");
    return std::string_view(buffer.data(), count);
  });
}

}  // namespace

Explanation explain(const RuleSet& rule_set, const std::function<std::string_view()>& next_bytes) {
  LogSearch search(rule_set);
  LogReader reader([&](std::string_view line, std::uint64_t number) { search.add(line, number); });
  for (auto bytes = next_bytes(); !bytes.empty(); bytes = next_bytes()) reader.feed(bytes);
  reader.finish();
  return search.finish();
}

Explanation explain_text(const RuleSet& rule_set, std::string_view log) {
  return explain(rule_set, [&] {
    std::string_view piece = log.substr(0, kReadSize);
    log.remove_prefix(piece.size());
    return piece;
  });
}

Explanation explain_file(const RuleSet& rule_set, const fs::path& log) {
  try {
    if (log == "-") return explain_standard_input(rule_set);
    File file(log, O_RDONLY);
    return explain(rule_set, [&] { return file.read(); });
  } catch (const Error& error) {
    throw bad_input(error.what(), error.help.empty() ? "pass a log file, or - for the standard input" : error.help);
  }
}

}  // namespace crosstorch
