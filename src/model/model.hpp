// What a model file is, what it calls and how it is called, read from its bytes. Nothing in it is unpickled or run.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <set>

#include "os/error.hpp"
#include "os/text.hpp"

namespace crosstorch {

// The sizes that one dimension of a tensor may have.
struct Dimension {
  static constexpr std::int64_t kUnbounded = std::numeric_limits<std::int64_t>::max();

  std::int64_t min = 0;
  std::int64_t max = kUnbounded;
  std::string symbol;  // Empty for a fixed size, and "?" for a size that is computed from others.
};

// An argument or a result of a method.
struct Parameter {
  std::string name;
  // In TorchScript, the declared type, such as "List[Tensor]". In an exported program, the element type of a tensor,
  // such as "float32", or the kind of a result that is not a tensor.
  std::string type;
  std::optional<std::vector<Dimension>> shape;  // Only the tensors of an exported program have one.
  std::string default_value;
};

// An exported program's arguments and results are flattened, and its arguments are only the tensors.
struct Method {
  std::string name;
  std::vector<Parameter> arguments;
  std::vector<Parameter> results;
};

struct Model {
  enum class Format { kTorchScript, kLite, kFlatbuffer, kExported, kDamaged, kUnknown };

  Format format = Format::kUnknown;
  std::string damage;                             // Why the format is kDamaged.
  std::map<std::string, std::uint64_t> versions;  // TorchScript's "FileFormat" and "Bytecode".
  std::string torch_version;                      // As in "2.9.1". Only an exported program records it.
  std::string device;                             // Where its tensors were saved, if that was not the CPU.
  std::set<std::string> operators;                // As in "aten::relu".
  std::vector<Method> methods;                    // forward comes first.
  bool has_example_inputs = false;

  // A caller can recognise a format that is kUnknown by these.
  std::string head;         // The first bytes of the file.
  Strings entries;          // The names in a zip archive.
  std::string pickle_head;  // The first bytes of the archive's data.pkl.
};

// Both throw for a file past the limits in docs/troubleshooting.md.
Model read_model(const fs::path& file);
Model parse_model(std::string_view bytes);

}  // namespace crosstorch
