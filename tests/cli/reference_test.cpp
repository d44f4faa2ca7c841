// The command reference and the man page are generated from the program's --help. These tests fail when either is
// stale, and rewrite both when CROSSTORCH_UPDATE_DOCS is set.
#include <re2/re2.h>

#include "os/machine.hpp"
#include "support/tool.hpp"

namespace crosstorch {
namespace {

struct HelpEntry {
  Strings names;  // For example -o and --output.
  std::string label;
  std::string description;
  bool is_required = false;
  bool repeats = false;
};

struct HelpPage {
  Strings path;  // For example {"cache", "prune"}. It is empty for the program itself.
  std::string summary;
  std::string rest;  // The words that the command takes after `--`.
  std::map<std::string, std::vector<HelpEntry>> sections;
};

// CLI11 starts a description in this column, on the next line if the names reach that far.
constexpr size_t kDescriptionColumn = 30;

HelpEntry parse_help_entry(const std::string& head, const std::string& description) {
  Strings words = split(head, " ");
  HelpEntry entry{.names = split(words.front(), ","), .description = trim(description)};
  entry.is_required = std::erase(words, "REQUIRED") > 0;
  entry.repeats = std::erase(words, "...") > 0;
  entry.label = join({words.begin() + 1, words.end()}, " ");
  return entry;
}

HelpPage read_help_page(const Tool& tool, const Strings& path) {
  Strings arguments = path;
  arguments.emplace_back("--help");
  Strings lines = split(tool(arguments).out, "\n");
  HelpPage page{.path = path, .summary = lines.at(0)};
  std::string section;
  for (size_t i = 2; i < lines.size(); ++i) {
    const std::string& line = lines[i];
    if (RE2::FullMatch(line, "Then: (.*)", &page.rest) || RE2::FullMatch(line, R"((\w+):)", &section)) continue;
    bool wraps = i + 1 < lines.size() && lines[i + 1].starts_with(std::string(kDescriptionColumn, ' '));
    HelpEntry entry = wraps ? parse_help_entry(line, lines[++i])
                            : parse_help_entry(line.substr(0, kDescriptionColumn), line.substr(kDescriptionColumn));
    if (!has(entry.names, "--help")) page.sections[section].push_back(entry);
  }
  return page;
}

// Returns the page of this command, followed by those of the commands below it.
std::vector<HelpPage> read_help_pages(const Tool& tool, const Strings& path = {}) {
  HelpPage page = read_help_page(tool, path);
  std::vector<HelpPage> pages = {page};
  for (const auto& command : page.sections["Subcommands"]) {
    Strings below = path;
    below.push_back(command.names.front());
    std::ranges::move(read_help_pages(tool, below), std::back_inserter(pages));
  }
  return pages;
}

std::string spelling_of(const HelpEntry& entry) {
  std::string names = join(entry.names, ", ");
  if (!names.starts_with('-') && !entry.label.empty()) return entry.label;
  if (!names.starts_with('-')) std::ranges::transform(names, names.begin(), toupper);
  return trim(names + " " + entry.label);
}

std::string synopsis_of(HelpPage page) {
  Strings words = {"crosstorch"};
  append(words, page.path);
  for (const auto& entry : page.sections["Positionals"])
    words.push_back(entry.is_required ? spelling_of(entry) : "[" + spelling_of(entry) + "]");
  for (const auto& entry : page.sections["Options"]) {
    if (entry.is_required) words.push_back(entry.names.front() + " " + entry.label);
  }
  if (!std::ranges::all_of(page.sections["Options"], &HelpEntry::is_required)) words.emplace_back("[OPTIONS]");
  words.push_back(page.rest);
  return trim(join(words, " "));
}

// Returns each argument's spelling and description.
StringPairs argument_rows(HelpPage page) {
  StringPairs rows;
  for (const char* section : {"Positionals", "Options"}) {
    for (const auto& entry : page.sections[section])
      rows.emplace_back(spelling_of(entry),
                        entry.description + (entry.repeats && entry.names[0].starts_with('-') ? " (repeatable)" : ""));
  }
  return rows;
}

std::string markdown_list(const StringPairs& rows) {
  std::string text;
  for (const auto& [spelling, description] : rows) text += fmt::format("- `{}`: {}.\n", spelling, description);
  return text + "\n";
}

// The options that `init` shares with `build` are the build options. They are listed once, under `build`.
std::string markdown_section(const HelpPage& page) {
  static const StringPairs kOfInit = argument_rows(read_help_page(Tool(), {"init"}));
  static const StringPairs kOfBuild = argument_rows(read_help_page(Tool(), {"build"}));
  std::string name = join(page.path, " ");
  StringPairs own;
  StringPairs shared;
  for (const auto& row : argument_rows(page)) {
    bool is_shared =
        row.first.starts_with('-') && std::ranges::count(kOfInit, row) + std::ranges::count(kOfBuild, row) == 2;
    (is_shared && has({"build", "deploy", "init"}, name) ? shared : own).push_back(row);
  }
  std::string text =
      fmt::format("## {}\n\n    {}\n\n{}.\n\n{}", name, synopsis_of(page), page.summary, markdown_list(own));
  if (shared.empty()) return text;
  return text + (name == "build" ? "### Build options\n\n" + markdown_list(shared)
                                 : "It also takes [the build options](#build-options).\n\n");
}

std::string man_section(const HelpPage& page) {
  auto escape = [](const std::string& text) { return replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"); };
  std::string text = fmt::format(".SS {}\n\\&{}.\n", escape(synopsis_of(page)), escape(page.summary));
  for (const auto& [spelling, description] : argument_rows(page))
    text += fmt::format(".TP\n.B {}\n\\&{}.\n", escape(spelling), escape(description));
  return text;
}

// The generated part of the file is between the lines `start` and `end`.
void expect_generated(const fs::path& name, const std::string& start, const std::string& end,
                      std::string (*section)(const HelpPage&)) {
  std::string sections;
  for (const auto& page : read_help_pages(Tool())) {
    if (!page.path.empty() && !page.sections.contains("Subcommands")) sections += section(page);
  }
  fs::path file = checkout_path() / name;
  std::string text = read_file(file);
  ASSERT_THAT(text, testing::AllOf(HasSubstr(start), HasSubstr(end)));
  text = text.substr(0, text.find(start)) + start + sections + text.substr(text.find(end));
  if (environment_variable("CROSSTORCH_UPDATE_DOCS")) write_file(file, text);
  EXPECT_TRUE(read_file(file) == text) << name << " is stale: run this test with CROSSTORCH_UPDATE_DOCS=1";
}

TEST(Reference, TheCommandPageIsCurrent) {
  expect_generated("docs/commands.md", "<!-- commands -->\n", "<!-- /commands -->", markdown_section);
}

TEST(Reference, TheManPageIsCurrent) {
  expect_generated("packaging/crosstorch.1", ".SH COMMANDS\n", ".SH ENVIRONMENT", man_section);
}

// Returns what bash offers for the last of the words.
Strings completions(const Tool& tool, Strings words, const std::string& last) {
  words.insert(words.begin(), checkout_path() / "packaging/crosstorch.bash");
  words.push_back(last);
  const char* script = R"(source "$1"; shift; COMP_WORDS=("$0" "$@") COMP_CWORD=$#
    set +e; _crosstorch "$0" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}")";
  return split(tool.script(script, words).out, " \n");
}

TEST(Reference, BashCompletesEveryCommandAndOption) {
  Tool tool;
  for (auto& page : read_help_pages(tool)) {
    for (const auto& [section, typed] : StringPairs{{"Options", "-"}, {"Subcommands", ""}}) {
      Strings names;
      for (const auto& entry : page.sections[section]) append(names, entry.names);
      if (!names.empty()) EXPECT_THAT(completions(tool, page.path, typed), testing::IsSupersetOf(names));
    }
  }
  EXPECT_THAT(completions(tool, {"init"}, "raspberry-pi-4"),
              testing::UnorderedElementsAre("raspberry-pi-4", "raspberry-pi-4-armhf"));
  EXPECT_THAT(completions(tool, {"build", "--os"}, "b"), ElementsAre("bookworm", "bullseye"));
}

TEST(Reference, EveryLinkInTheManualLeadsToAFileAndAHeading) {
  Strings pages = {"README.md", "CHANGELOG.md"};
  for (const auto& name : list_folder(checkout_path() / "docs")) {
    if (name.ends_with(".md")) pages.push_back("docs/" + name);
  }
  for (const auto& name : pages) {
    fs::path page = checkout_path() / name;
    std::string text = read_file(page);
    re2::StringPiece rest = text;
    for (std::string path, anchor; RE2::FindAndConsume(&rest, R"(\]\(([\w./-]*)#?([\w-]*)\))", &path, &anchor);) {
      fs::path linked = path.empty() ? page : page.parent_path() / path;
      EXPECT_TRUE(present(linked)) << name << " links to " << path;
      Strings anchors = {""};
      for (auto line : split(anchor.empty() ? "" : read_file_or_empty(linked), "\n")) {
        if (!RE2::Replace(&line, "^#+ ", "")) continue;
        RE2::GlobalReplace(&line, R"([^\w -])", "");
        anchors.push_back(replace_all(lower(line), " ", "-"));
      }
      EXPECT_TRUE(has(anchors, anchor)) << name << " links to " << path << '#' << anchor;
    }
  }
}

}  // namespace
}  // namespace crosstorch
