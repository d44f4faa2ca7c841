// Generates docs/troubleshooting.md from the rules, and checks that the committed page is current.
#include "explain/rules.hpp"
#include "os/machine.hpp"
#include "support/tool.hpp"

namespace crosstorch {
namespace {

std::string index_item(const Rule& rule) {
  return fmt::format("- [`{}`](../data/diagnoses/{}.toml)\n", replace_all(rule.example, "`", "'"), rule.id);
}

TEST(Troubleshooting, ThePageIsWhatTheRulesSay) {
  const RuleSet rule_set(DataFolders({checkout_path() / "data"}));
  const Strings topics = {"Configuring",     "Running the build's own tools", "Compiling",
                          "Linking",         "Starting the program",          "Loading a model",
                          "Calling a model", "Working with tensors",          "Using a GPU"};
  for (const auto& rule : rule_set.rules) EXPECT_THAT(topics, testing::Contains(rule.topic)) << rule.id;
  std::string sections;
  for (const auto& topic : topics) {
    sections += "\n### " + topic + "\n\n";
    for (const auto& rule : rule_set.rules) sections += rule.topic == topic ? index_item(rule) : "";
  }
  std::string page = read_file(checkout_path() / "tests/explain/troubleshooting.md.in");
  page = replace_all(page, "@count@", std::to_string(rule_set.rules.size()));
  page = replace_all(page, "@rules@\n", sections);
  fs::path file = checkout_path() / "docs/troubleshooting.md";
  if (environment_variable("CROSSTORCH_UPDATE_DOCS")) write_file(file, page);
  EXPECT_TRUE(read_file(file) == page) << "the page is out of date: run this test with CROSSTORCH_UPDATE_DOCS=1";
}

}  // namespace
}  // namespace crosstorch
