#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "spec/catalog.hpp"
#include "spec/support.hpp"

namespace crosstorch {
namespace {

void print_text(const Target& target, const std::vector<Route>& routes) {
  std::string aliases = target.aliases.empty() ? "" : " (" + join(target.aliases, ", ") + ")";
  fmt::print("{}{}: {}\n", target.name, aliases, target.summary);
  for (const auto& route : routes) {
    fmt::print("    {:<11}{}{}{}{}\n", route.status, route.flags.empty() ? "the defaults" : route.flags,
               route.ran_on.empty() ? "" : ", on " + route.ran_on, route.note.empty() ? "" : "; " + route.note,
               route.not_run.empty() ? "" : "; not run: " + join(route.not_run, ", "));
  }
  if (routes.empty()) fmt::print("    untested\n");
}

nlohmann::json to_json(const Target& target, const std::vector<Route>& routes) {
  nlohmann::json rated = nlohmann::json::array();
  for (const auto& route : routes) {
    rated.push_back({{"flags", route.flags},
                     {"status", route.status},
                     {"ran_on", route.ran_on},
                     {"not_run", route.not_run},
                     {"note", route.note}});
  }
  return {{"name", target.name}, {"aliases", target.aliases}, {"summary", target.summary},
          {"arch", target.arch}, {"triple", target.triple},   {"routes", rated},
          {"os", target.os}};
}

// A system counts as proven only if a recorded route was built against its own packages.
std::string status_of(const Distribution& system, const std::vector<Route>& routes) {
  for (const auto& route : system.has_own_base ? routes : std::vector<Route>{}) {
    if (contains(route.flags + " ", fmt::format("--os {} ", system.name))) return route.status;
  }
  return "untested";
}

void print_system(const Distribution& system, const std::string& status) {
  std::string base = system.base.empty() ? "needs --sysroot or --toolchain" : "built on " + system.base;
  fmt::print("    {:<11}{:<18}{}, glibc {}; {}\n", status, system.name, system.summary, system.glibc,
             system.has_own_base ? "its own libraries" : base);
}

int list_targets(bool as_json) {
  DataFolders data = DataFolders::standard();
  std::vector<Route> support = load_support(data.require("support.toml"));
  nlohmann::json all = nlohmann::json::array();
  Catalog catalog = Catalog::load(data);
  for (const auto& target : catalog.targets) {
    std::vector<Route> routes = support;
    std::erase_if(routes, [&](const Route& route) { return route.target != target.name; });
    if (!as_json) print_text(target, routes);
    all.push_back(to_json(target, routes));
  }
  nlohmann::json systems = nlohmann::json::array();
  if (!as_json) fmt::print("\nsystems for --os:\n");
  for (const auto& system : catalog.distributions) {
    std::string status = status_of(system, support);
    if (!as_json) print_system(system, status);
    systems.push_back({{"name", system.name},
                       {"aliases", system.aliases},
                       {"summary", system.summary},
                       {"glibc", system.glibc},
                       {"base", system.base},
                       {"own_base", system.has_own_base},
                       {"status", status}});
  }
  if (as_json) print_json(nlohmann::json{{"targets", all}, {"systems", systems}});
  return 0;
}

}  // namespace

void add_targets(Arguments& program) {
  auto as_json = std::make_shared<bool>(false);
  program.command("targets", "List the targets, and how far each route is proven")
      .flag("--json", *as_json, "Print JSON")
      .action([as_json] { return list_targets(*as_json); });
}

}  // namespace crosstorch
