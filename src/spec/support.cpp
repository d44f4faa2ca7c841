#include "spec/support.hpp"

#include "spec/document.hpp"

namespace crosstorch {

std::vector<Route> load_support(const fs::path& file) {
  std::vector<Route> routes;
  for (const auto& row : Table::load(file).require_format(1).tables("route")) {
    routes.push_back({row.required_text("target"), row.text("flags"), row.required_text("status"), row.text("ran_on"),
                      row.texts("not_run"), row.text("note")});
  }
  return routes;
}

}  // namespace crosstorch
