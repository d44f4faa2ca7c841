// The manual's table of operators is generated from runtime/operators.toml.
#include "os/machine.hpp"
#include "spec/document.hpp"
#include "support/tool.hpp"

namespace crosstorch {
namespace {

std::string operator_table() {
  Table operators = Table::load(checkout_path() / "runtime/operators.toml").table("operators");
  std::string rows = "| Operators | Element types |\n|---|---|\n";
  for (const auto& name : operators.keys()) {
    Table row = operators.table(name);
    std::string types = row.has("types") ? join(row.texts("types"), ", ") : "any";
    if (row.has("limits")) rows += fmt::format("| {} | {} |\n", row.text("limits"), types);
  }
  return rows;
}

TEST(OperatorTable, IsCurrentInTheManual) {
  const std::string start = "<!-- operators -->\n";
  fs::path page = checkout_path() / "docs/operators.md";
  std::string text = read_file(page);
  size_t first = text.find(start) + start.size();
  std::string current = text.substr(0, first) + operator_table() + text.substr(text.find("<!-- /operators -->"));
  if (environment_variable("CROSSTORCH_UPDATE_DOCS")) write_file(page, current);
  EXPECT_EQ(read_file(page), current);
}

}  // namespace
}  // namespace crosstorch
