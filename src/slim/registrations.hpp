// Finds the registration pointers in object files. data/recipes/torch/cases/slim.toml specifies their sections.
#pragma once

#include "slim/operator_names.hpp"
#include "slim/section_graph.hpp"

namespace crosstorch {

// A pointer to a function that registers operators. If it is null, the library skips that function.
struct Registration {
  SectionId pointer;
  bool is_block = false;  // The function is a whole TORCH_LIBRARY block, and not one generated line.
  bool declares = false;  // It registers schemas.
  std::string space;
  std::string key;  // The dispatch key of a block.
  // Empty for a fallback and for a block of generated lines. For another block they are taken from its strings.
  std::vector<OperatorName> operators;
};

std::vector<Registration> find_registrations(const SectionGraph& graph);

}  // namespace crosstorch
