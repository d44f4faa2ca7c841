#include "explain/rules.hpp"

#include <rapidcheck.h>

#include <set>

#include "explain/explain.hpp"
#include "spec/document.hpp"
#include "support/tool.hpp"

namespace crosstorch {
namespace {

struct Case {
  std::string log;
  Strings ids;
  std::string error;
};

const RuleSet& rule_set() {
  static const RuleSet kRuleSet(DataFolders({checkout_path() / "data"}));
  return kRuleSet;
}

fs::path logs_folder() { return checkout_path() / "tests/explain/logs"; }

std::string sample(const std::string& id) { return read_file(logs_folder() / (id + ".log")); }

// A rule's log is in logs/possibly/ if the rule only guesses the cause from it.
Case sample_case(const std::string& id) {
  if (fs::exists(logs_folder() / (id + ".log"))) return {sample(id), {id}};
  return {sample("possibly/" + id), {id + "?"}};
}

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const auto& rule : rule_set().rules) cases.push_back(sample_case(rule.id));
  for (const char* name : {"sightings.toml", "libtorch_messages.toml"}) {
    for (const auto& each : Table::load(checkout_path() / "tests/explain" / name).tables("case")) {
      cases.push_back({each.required_text("log"), each.texts("ids"), each.text("error")});
    }
  }
  return cases;
}

Explanation explain_log(std::string_view log) { return explain_text(rule_set(), log); }

Explanation explain_in_pieces(std::string_view log, size_t piece) {
  return explain(rule_set(), [&] {
    std::string_view next = log.substr(0, piece);
    log.remove_prefix(next.size());
    return next;
  });
}

Strings ids_of(const Explanation& explanation) {
  Strings ids;
  for (const auto& each : explanation.diagnoses) ids.push_back(each.rule->id + (each.certain ? "" : "?"));
  return ids;
}

std::string repeated(std::string_view text, size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

std::string with_prefix(const std::string& log, const std::string& prefix) {
  return prefix + replace_all(log, "\n", "\n" + prefix);
}

std::string with_curly_quotes(const std::string& log) {
  return replace_all(replace_all(replace_all(log, "`", "‘"), "'", "’"), "\"", "”");
}

std::string coloured(std::string log) {
  log = replace_all(replace_all(log, "rror", "\x1B[01;31m\x1B[Krror"), " ", " \x1B(B\x1B[m");
  return replace_all(log, "-W", "\x1B]8;;https://example.org/error:x\a-W\x1B]8;;\x1B\\");
}

std::string in_utf16(const std::string& log, bool big_endian, bool with_mark) {
  std::string bytes;
  for (char16_t unit : (with_mark ? u"\uFEFF" : u"") + fs::path(log).u16string()) {
    bytes += static_cast<char>(big_endian ? unit / 256 : unit % 256);
    bytes += static_cast<char>(big_endian ? unit % 256 : unit / 256);
  }
  return bytes;
}

template <typename Value>
Value any_of(const std::vector<Value>& values) {
  return *rc::gen::elementOf(values);
}

// Returns every fourth value, from a random start. A property then tries each log in about 25 of its 100 rounds.
template <typename Value>
std::vector<Value> random_quarter(const std::vector<Value>& values) {
  std::vector<Value> chosen;
  for (auto index = any_of<size_t>({0, 1, 2, 3}); index < values.size(); index += 4) chosen.push_back(values[index]);
  return chosen;
}

// Adds a random prefix, colours, line ends and encoding. UTF-16 is used only for ASCII logs, because the reader keeps
// only the ASCII of UTF-16.
std::string in_random_format(std::string log) {
  log = with_prefix(log, any_of<std::string>({"", "| ", "C/C++: ", "2025-03-04T09:12:40.1234567Z ", "[09:12:40] ",
                                              "[2025-03-04 09:12:40] | ", "Mar  4 09:12:40 ", "#14 102.3 ",
                                              "05-14 10:02:11.871  6120  6120 E DEBUG   : ", "[  12.345678] "}));
  if (*rc::gen::arbitrary<bool>()) log = coloured(log);
  log = replace_all(log, "\n", any_of<std::string>({"\n", "\r\n", "\r"}));
  bool ascii = std::ranges::all_of(log, [](unsigned char byte) { return byte < 0x80; });
  int encoding = ascii ? any_of<int>({0, 1, 2, 3, 4, 5}) : any_of<int>({4, 5});
  if (encoding < 4) return in_utf16(log, encoding % 2 == 0, encoding < 2);
  return encoding == 4 ? log : "\xEF\xBB\xBF" + log;
}

TEST(Rules, GiveEachLogItsDiagnosesAndNoOthers) {
  for (const auto& each : all_cases()) {
    Explanation explanation = explain_log(each.log);
    EXPECT_EQ(ids_of(explanation), each.ids) << each.log;
    for (const auto& diagnosis : explanation.diagnoses) EXPECT_THAT(each.log, HasSubstr(diagnosis.line.text));
    if (!each.ids.empty() && each.error.empty()) continue;
    EXPECT_EQ(explanation.first_error.number == 0, each.error.empty()) << each.log;
    EXPECT_THAT(explanation.first_error.text, HasSubstr(each.error));
  }
}

TEST(Rules, EachSampleLogHasARule) {
  Strings expected = {"README.md", "possibly"};
  for (const auto& rule : rule_set().rules) expected.push_back(rule.id + ".log");
  Strings files = list_folder(logs_folder());
  append(files, list_folder(logs_folder() / "possibly"));
  EXPECT_THAT(files, testing::UnorderedElementsAreArray(expected));
}

// A report marked `missed` is one that the rules still do not answer. It may get a wrong guess, but nothing certain.
TEST(Rules, AnswerThePublicReportsAndAreNeverCertainOfAWrongCause) {
  for (const char* name : {"sample-1.toml", "sample-2.toml"}) {
    Table file = Table::load(checkout_path() / "tests/explain/reports" / name);
    EXPECT_EQ(file.tables("report").size(), 40);
    for (const auto& report : file.tables("report")) {
      SCOPED_TRACE(report.required_text("url"));
      auto diagnoses = explain_log(report.required_text("log")).diagnoses;
      auto is_right = [&](const Diagnosis& each) { return has(report.texts("right"), each.rule->id); };
      EXPECT_EQ(!diagnoses.empty() && is_right(diagnoses.front()), !report.flag("missed", false));
      for (const auto& each : diagnoses) EXPECT_TRUE(is_right(each) || !each.certain) << each.rule->id;
    }
  }
}

TEST(Rules, RankCertainCausesFirstAndThenByPlace) {
  std::string log = "Unknown type name 'NoneType'\n" + sample("try-run-cross") + sample("glibc-too-old");
  EXPECT_THAT(ids_of(explain_log(log)), ElementsAre("try-run-cross", "glibc-too-old", "model-format-too-new?"));
}

TEST(Rules, TwoThatAreCertainOfOneLineBecomeGuesses) {
  TemporaryFolder own;
  write_file(own.path() / "diagnoses/rival.toml",
             "format = 1\ntopic = 't'\ntitle = 't'\nexample = 'e'\ncause = 'c'\nfix = 'f'\n"
             "[[sign]]\nmatch = 'No space left'");
  const RuleSet rules(DataFolders({own.path(), checkout_path() / "data"}));
  EXPECT_THAT(ids_of(explain_text(rules, sample("disk-full") + sample("try-run-cross"))),
              ElementsAre("try-run-cross", "disk-full?", "rival?"));
}

// torch 2.16 cannot save TorchScript.
TEST(Rules, NeverAdviseMakingATorchScriptModel) {
  for (const auto& rule : rule_set().rules)
    EXPECT_THAT(rule.fix,
                Not(testing::ContainsRegex("jit\\.(script|trace|save|export|freeze)|TorchScript|[Tt]rac(e|ing) ")))
        << rule.id;
}

TEST(Rules, EveryCommandIsOneThatTheProgramAccepts) {
  Tool tool;
  std::set<std::string> commands;
  for (const auto& rule : rule_set().rules) commands.insert(rule.command);
  commands.erase("");
  ASSERT_THAT(commands, Not(IsEmpty()));
  for (const auto& command : commands) {
    const StringMap values = {{"TARGET", "cortex-a53"}, {"VERSION", "2.6"}, {"LIST", "8.6"}, {"NAME", "bookworm"}};
    Strings words;
    for (const auto& word : split(command, " ")) words.push_back(value_or(values, word, word));
    words.erase(words.begin());
    append(words, words.front() == "build" ? Strings{"--dry-run", "--offline"} : Strings{"--help"});
    ToolResult result = tool(words);
    EXPECT_EQ(result.status, 0) << command << "\n" << result.err;
  }
}

TEST(Rules, AFaultyRuleIsRefusedWithItsFileAndLine) {
  auto error_for = [](const std::string& sign) {
    TemporaryFolder own;
    write_file(own.path() / "diagnoses/a.toml",
               "format = 1\ntopic = 't'\ntitle = 't'\nexample = 'e'\ncause = 'c'\nfix = 'f'\n[[sign]]\n" + sign);
    return error_of([&] { const RuleSet rules(DataFolders({own.path(), checkout_path() / "data"})); });
  };
  EXPECT_THAT(error_for("match = 'a('"), HasSubstr("a.toml:8: 'match' is not a valid RE2 pattern"));
  EXPECT_THAT(error_for("match = '{undefind}'"), HasSubstr("a.toml:8: {undefind} is not a term"));
  EXPECT_THAT(error_for("match = 'a ?b'"), HasSubstr("a space or a quote cannot be repeated"));
  EXPECT_THAT(error_for("match = 'a|'"), HasSubstr("matches anything"));
  EXPECT_THAT(error_for("match = 'a'\nnaer = 'b'"), HasSubstr("a.toml:9: unknown key 'naer'"));
  EXPECT_THAT(error_for("match = 'a'\nalso_fits = 'b'"), HasSubstr("a.toml:9: there is no rule 'b'"));
  EXPECT_EQ(error_for("match = 'a'"), "");
}

TEST(Reading, PrefixesColoursLineEndsAndEncodingsChangeNothing) {
  std::vector<std::pair<std::string, Explanation>> logs;
  for (const auto& each : all_cases()) logs.emplace_back(each.log, explain_log(each.log));
  EXPECT_TRUE(rc::check([&] {
    for (const auto& [log, plain] : random_quarter(logs)) {
      Explanation formatted = explain_in_pieces(in_random_format(log), any_of<size_t>({3, 255, 4096}));
      if (formatted.diagnoses != plain.diagnoses || formatted.first_error != plain.first_error) RC_FAIL(log);
    }
  }));
}

TEST(Reading, WrappedLinesAndCurlyQuotesChangeNoDiagnosis) {
  std::vector<Case> cases = all_cases();
  EXPECT_TRUE(rc::check([&] {
    int width = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(20, 133));
    bool at_spaces = *rc::gen::arbitrary<bool>();
    const RE2 full_line(fmt::format("(.{{{}}}{}", width, at_spaces ? R"(\S*) )" : ")"));
    for (const auto& each : random_quarter(cases)) {
      std::string log = *rc::gen::arbitrary<bool>() ? with_curly_quotes(each.log) : each.log;
      RE2::GlobalReplace(&log, full_line, at_spaces ? "\\1\n  " : "\\1\n");
      if (ids_of(explain_log(in_random_format(log))) != each.ids) RC_FAIL(log);
    }
  }));
}

TEST(Reading, AUtf16LogWithOtherScriptsKeepsItsDiagnosis) {
  for (const char* id : {"missing-cstdint", "glibc-too-old", "qt-slots-macro"}) {
    for (bool big_endian : {false, true}) {
      EXPECT_THAT(ids_of(explain_log(in_utf16(with_curly_quotes(sample(id)), big_endian, true))), ElementsAre(id));
    }
  }
}

TEST(Reading, ColourCodesThatLostTheirEscapeCharacterAreDropped) {
  for (const char* escape : {"^[", "\uFFFD", "\u241B"}) {
    std::string log = fmt::format("a.h:6: {0}[01;31merror: {0}[m'{0}[01muint8_t{0}[m' does not name a type", escape);
    EXPECT_EQ(explain_log(log).first_error.text, "a.h:6: error: 'uint8_t' does not name a type");
  }
}

// The window slides after 65,536 characters. These rules have conditions on the text before and after their match.
TEST(Reading, ALogIsJudgedAlikeWhereverTheWindowEnds) {
  for (size_t lines = 590; lines < 660; lines += 2) {
    std::string filler = repeated(std::string(100, '.') + "\n", lines);
    for (const char* id : {"python-module-missing", "submodules-missing", "static-without-whole-archive"}) {
      Explanation explanation = explain_log(fmt::format("{0}{1}{0}", filler, sample(id)));
      ASSERT_THAT(ids_of(explanation), ElementsAre(id)) << lines;
      EXPECT_EQ(explanation.diagnoses[0].line.number, lines + explain_log(sample(id)).diagnoses[0].line.number);
    }
  }
}

TEST(Reading, AConditionOnTheWholeLogHoldsAcrossWindows) {
  std::string filler = repeated("[1/9] Building C object a.o\n", 9000);
  std::string error = "cc1: error: invalid feature modifier 'bf16'\n";
  EXPECT_THAT(ids_of(explain_log(error + filler + "XNNPACK")), ElementsAre("xnnpack-compiler-too-old"));
  EXPECT_THAT(ids_of(explain_log(error + filler)), IsEmpty());
}

TEST(Reading, TheFirstErrorComesWithItsMessageButNoProgressLines) {
  Explanation explanation = explain_log(sample("missing-cstdint"));
  std::vector<std::uint64_t> numbers;
  numbers.reserve(explanation.context.size());
  for (const auto& line : explanation.context) numbers.push_back(line.number);
  EXPECT_EQ(explanation.first_error.number, 6);
  EXPECT_THAT(numbers, ElementsAre(5, 6, 7));
}

TEST(Reading, TheMessagesOfAndroidsLoaderAndCrashHandlerAreErrors) {
  for (const std::string line : {"libc: Fatal signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x10 in tid 7 (a)",
                                 R"(CANNOT LINK EXECUTABLE "./a": library "libtorch.so" not found)"})
    EXPECT_EQ(explain_log("starting\n" + line + "\n").first_error.number, 2) << line;
}

}  // namespace
}  // namespace crosstorch
