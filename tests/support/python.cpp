#include "support/python.hpp"

namespace crosstorch {

Python test_python(const std::string& torch) {
  Progress quiet;
  Store store(shared_work() / "cache", quiet);
  StringMap wanted = {{"torch", torch}, {"mypy", "1.15"}, {"pillow", ""}, {"pytest", ""}};
  if (torch == kNewestTorch)
    wanted.insert({{"torchvision", "0.29"}, {"torchao", "0.18"}, {"safetensors", ""}, {"scikit-learn", ""}});
  return obtain_python(wanted, DeploySettings::load(DataFolders::standard()), store, false, quiet);
}

void use_test_python(Tool& tool, const std::string& torch) {
  tool.with_pip().environment["PATH"] = test_python(torch).program.parent_path().string() + ":/usr/bin:/bin";
}

ToolResult run_pytest(const std::string& path, const std::string& torch) {
  Tool tool;
  use_test_python(tool, torch);
  return tool.script(R"(CROSSTORCH=$0 python3 -m pytest -q --tb=short -p no:cacheprovider -p no:logging -W ignore \
                          --basetemp=pytest "$1")",
                     {checkout_path() / path});
}

}  // namespace crosstorch
