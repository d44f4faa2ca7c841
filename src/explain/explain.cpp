#include "explain/explain.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <tuple>

#include "explain/log_reader.hpp"
#include "explain/window.hpp"
#include "os/files.hpp"

namespace crosstorch {
namespace {

constexpr size_t kLinesBefore = 2;
constexpr size_t kLinesAfter = 6;
// Sparing shorter lines the search for a prefix keeps a log of nothing else fast.
constexpr size_t kShortestPrefixed = 7;

std::string_view without_prefix(std::string_view line, const RE2& prefix) {
  re2::StringPiece found;
  bool has_prefix = line.size() >= kShortestPrefixed &&
                    prefix.Match({line.data(), line.size()}, 0, line.size(), RE2::ANCHOR_START, &found, 1);
  return has_prefix ? line.substr(found.size()) : line;
}

// Tests one condition at match after match. It remembers the pattern's next occurrence, so all tests cost one pass.
class Lookout {
 public:
  Lookout(const Window& window, const RE2& pattern, const LineTest& condition)
      : window_(window), pattern_(pattern), condition_(condition) {}

  bool holds(Span match) {
    size_t from = match.begin - std::min(match.begin, condition_.back);
    if (!next_ || *next_ < from) next_ = window_.find(pattern_, from).value_or(Span{.begin = std::string::npos}).begin;
    return (*next_ < match.end + condition_.ahead) == condition_.wanted;
  }

 private:
  const Window& window_;
  const RE2& pattern_;
  const LineTest& condition_;
  std::optional<size_t> next_;
};

class Search {
 public:
  explicit Search(const RuleBook& book) : book_(book), seen_(book.pattern_count()), error_kind_(book.errors.size()) {}

  void add(std::string_view line, std::uint64_t number) {
    window_.add(without_prefix(line, *book_.prefix), number);
    if (!window_.full()) return;
    search_window(false);
    window_.slide();
  }

  Explanation finish() {
    search_window(true);
    for (const auto& rule : book_.rules) {
      if (auto diagnosis = diagnose(rule)) result_.diagnoses.push_back(*diagnosis);
    }
    std::ranges::sort(result_.diagnoses, {}, [](const Diagnosis& each) { return rank(each); });
    return result_;
  }

 private:
  static std::tuple<bool, std::uint64_t, const Rule*> rank(const Diagnosis& diagnosis) {
    return {!diagnosis.certain, diagnosis.line.number, diagnosis.rule};
  }

  void search_window(bool last) {
    fresh_ = window_.fresh(last);
    here_ = book_.occurring(window_.letters());
    for (size_t id = 0; id < here_.size(); ++id) seen_[id] = seen_[id] || here_[id];
    for (size_t kind = 0; kind < error_kind_; ++kind) look_for_error(kind);
    for (const auto& rule : book_.rules) {
      if (std::ranges::any_of(rule.signs, [&](const Sign& sign) { return is_final(sign); })) continue;
      for (const auto& sign : rule.signs) {
        if (!sightings_.contains(&sign)) look_for(sign);
      }
    }
  }

  // Whether it was seen, and nothing later in the log can undo or outrank it.
  bool is_final(const Sign& sign) const {
    auto lasts = [&](const LineTest& each) { return !each.anywhere || (each.wanted && seen_[each.pattern]); };
    return sign.certain && sightings_.contains(&sign) && std::ranges::all_of(sign.conditions, lasts);
  }

  template <typename Test>
  std::optional<Span> first_match(PatternId id, const Test& accept) const {
    if (!here_[id]) return std::nullopt;
    auto match = window_.find(book_.pattern(id), fresh_.begin);
    while (match && match->begin < fresh_.end && !accept(*match)) match = window_.find(book_.pattern(id), match->end);
    return match && match->begin < fresh_.end ? match : std::nullopt;
  }

  void look_for(const Sign& sign) {
    std::vector<Lookout> lookouts;
    for (const auto& condition : sign.conditions) {
      if (condition.anywhere) continue;
      if (condition.wanted && !here_[condition.pattern]) return;
      if (here_[condition.pattern]) lookouts.emplace_back(window_, book_.pattern(condition.pattern), condition);
    }
    auto match = first_match(sign.match, [&](Span span) {
      return std::ranges::all_of(lookouts, [&](Lookout& lookout) { return lookout.holds(span); });
    });
    if (match) sightings_[&sign] = trimmed(window_.line_of(*match));
  }

  void look_for_error(size_t kind) {
    auto match =
        first_match(book_.errors[kind], [&](Span span) { return !is(*book_.harmless, window_.line_of(span)); });
    if (!match) return;
    size_t index = window_.line_of(*match);
    error_kind_ = kind;
    result_.first_error = trimmed(index);
    result_.context = message_around(index);
  }

  std::vector<LogLine> message_around(size_t index) const {
    size_t first = index;
    size_t last = index;
    auto leads_up = [&](size_t each) { return !is(*book_.routine, each) && !is(*book_.harmless, each); };
    while (first > 0 && index - first < kLinesBefore && leads_up(first - 1)) --first;
    while (last + 1 < window_.line_count() && last - index < kLinesAfter && !is(*book_.routine, last + 1)) ++last;
    std::vector<LogLine> lines;
    for (size_t each = first; each <= last; ++each) lines.push_back(window_.line(each));
    return lines;
  }

  bool is(const RE2& kind, size_t index) const { return RE2::PartialMatch(window_.line(index).text, kind); }

  LogLine trimmed(size_t index) const {
    LogLine line = window_.line(index);
    return {trim(line.text), line.number};
  }

  std::optional<Diagnosis> diagnose(const Rule& rule) const {
    auto holds = [&](const LineTest& each) { return !each.anywhere || seen_[each.pattern] == each.wanted; };
    std::optional<Diagnosis> best;
    for (const auto& sign : rule.signs) {
      if (!sightings_.contains(&sign) || !std::ranges::all_of(sign.conditions, holds)) continue;
      Diagnosis candidate{&rule, sightings_.at(&sign), sign.certain};
      if (!best || rank(candidate) < rank(*best)) best = candidate;
    }
    return best;
  }

  const RuleBook& book_;
  Window window_;
  Span fresh_;
  std::vector<bool> here_;  // By pattern: whether it occurs in the window,
  std::vector<bool> seen_;  // and whether in the log so far.
  std::map<const Sign*, LogLine> sightings_;
  size_t error_kind_;
  Explanation result_;
};

Explanation explain_standard_input(const RuleBook& book) {
  std::string buffer(size_t{64} * 1024, 0);
  return explain(book, [&] {
    ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count < 0) throw system_failure("read", "the standard input");
    return std::string_view(buffer.data(), count);
  });
}

}  // namespace

Explanation explain(const RuleBook& book, const std::function<std::string_view()>& next_bytes) {
  Search search(book);
  LogReader reader([&](std::string_view line, std::uint64_t number) { search.add(line, number); });
  for (auto bytes = next_bytes(); !bytes.empty(); bytes = next_bytes()) reader.feed(bytes);
  reader.finish();
  return search.finish();
}

Explanation explain_file(const RuleBook& book, const fs::path& log) {
  try {
    if (log == "-") return explain_standard_input(book);
    File file(log, O_RDONLY);
    return explain(book, [&] { return file.read(); });
  } catch (const Error& error) {
    throw bad_input(error.what(), error.help.empty() ? "pass a log file, or - for the standard input" : error.help);
  }
}

}  // namespace crosstorch
