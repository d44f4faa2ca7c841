#include "model/exported.hpp"

#include <re2/re2.h>

#include <nlohmann/json.hpp>

namespace crosstorch {
namespace {

using Json = nlohmann::json;

constexpr size_t kMostParameters = 1000;
constexpr size_t kHighestRank = 64;

// The numbers are those of the export schema's ScalarType.
std::string element_type(int number) {
  static const std::map<int, std::string> kNames = {
      {1, "uint8"},   {2, "int8"},      {3, "int16"},   {4, "int32"},      {5, "int64"},
      {6, "float16"}, {7, "float32"},   {8, "float64"}, {10, "complex64"}, {11, "complex128"},
      {12, "bool"},   {13, "bfloat16"}, {28, "uint16"}, {34, "uint32"},    {35, "uint64"}};
  return kNames.contains(number) ? kNames.at(number) : fmt::format("type {}", number);
}

Dimension parse_dimension(const Json& size, const Json& ranges) {
  static const RE2 kSymbol(R"(^Symbol\('(\w{1,20})')");
  if (size.contains("as_int")) return {size.at("as_int").get<std::int64_t>(), size.at("as_int").get<std::int64_t>()};
  Dimension dimension{.symbol = "?"};
  RE2::PartialMatch(size.at("as_expr").at("expr_str").get_ref<const std::string&>(), kSymbol, &dimension.symbol);
  if (!ranges.contains(dimension.symbol)) return dimension;
  const Json& range = ranges.at(dimension.symbol);
  // Export records 2 as the lower bound of a size that has none, and such a model accepts 1.
  std::int64_t min = range.at("min_val").is_null() ? 0 : range.at("min_val").get<std::int64_t>();
  dimension.min = min <= 2 ? 1 : min;
  if (!range.at("max_val").is_null()) dimension.max = range.at("max_val").get<std::int64_t>();
  return dimension;
}

// `argument` has one key, such as "as_tensor" or "as_sym_int".
Parameter parse_parameter(const Json& argument, const Json& program) {
  if (!argument.is_object() || argument.empty()) throw DamagedModel("its signature has an empty argument");
  if (!argument.contains("as_tensor")) {
    return {.type = replace_all(replace_all(argument.begin().key(), "as_", ""), "sym_", "")};
  }
  auto name = argument.at("as_tensor").at("name").get<std::string>();
  const Json& tensor = program.at("graph_module").at("graph").at("tensor_values").at(name);
  if (tensor.at("sizes").size() > kHighestRank) throw DamagedModel("it has a tensor with too many dimensions");
  std::vector<Dimension> shape;
  for (const Json& size : tensor.at("sizes")) shape.push_back(parse_dimension(size, program.at("range_constraints")));
  return {name, element_type(tensor.at("dtype").get<int>()), shape};
}

// The signature also lists weights and the buffers that the model changes, which are not of `kind`.
std::vector<Parameter> parse_parameters(const Json& program, const char* list, const char* kind) {
  std::vector<Parameter> parameters;
  for (const Json& spec : program.at("graph_module").at("signature").at(list)) {
    if (spec.contains(kind)) parameters.push_back(parse_parameter(spec.at(kind).at("arg"), program));
    if (parameters.size() > kMostParameters) {
      throw bad_input(fmt::format("the model has more than {} inputs or outputs", kMostParameters));
    }
  }
  return parameters;
}

Method parse_forward(const Json& program) {
  Method forward{"forward", parse_parameters(program, "input_specs", "user_input"),
                 parse_parameters(program, "output_specs", "user_output")};
  std::erase_if(forward.arguments, [](const Parameter& each) { return !each.shape; });
  std::erase_if(forward.results, [](const Parameter& each) { return each.type == "none"; });
  return forward;
}

// Searching the text also finds the operators of nested graphs, such as the branches of torch.cond.
std::set<std::string> find_targets(const std::string& text) {
  static const RE2 kTarget(R"("target": ?"torch\.ops\.(\w{1,99})\.(\w{1,99}))");
  std::set<std::string> operators;
  re2::StringPiece rest(text);
  for (std::string space, name; RE2::FindAndConsume(&rest, kTarget, &space, &name);) {
    if (space != "higher_order") add_operator(fmt::format("{}::{}", space, name), operators);
  }
  return operators;
}

Model parse_program(const Json& program) {
  static const RE2 kVersion(R"(^(\d{1,4}\.\d{1,4}(?:\.\d{1,4})?))");
  Model model{.format = Model::Format::kExported, .methods = {parse_forward(program)}};
  if (program.contains("torch_version")) {
    RE2::PartialMatch(program.at("torch_version").get<std::string>(), kVersion, &model.torch_version);
  }
  for (const Json& tensor : program.at("graph_module").at("graph").at("tensor_values")) {
    auto device = tensor.at("device").at("type").get<std::string>();
    if (device != "cpu") model.device = device;
  }
  return model;
}

}  // namespace

std::optional<Model> parse_exported(const ModelArchive& archive) {
  auto record = archive.records.find("models/model.json");
  // Releases before 2.8 use this name.
  if (record == archive.records.end()) record = archive.records.find("serialized_exported_program.json");
  if (record == archive.records.end()) return std::nullopt;
  try {
    Json program = Json::parse(record->second);
    if (!program.contains("graph_module")) return std::nullopt;
    Model model = parse_program(program);
    model.operators = find_targets(record->second);
    model.has_example_inputs = !value_or(archive.records, "example inputs").empty();
    return model;
  } catch (const Json::exception& error) {
    throw DamagedModel(fmt::format("its graph cannot be read: {:.200}", error.what()));
  }
}

}  // namespace crosstorch
