#include "model/weights.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"

namespace crosstorch::runtime {

void check_weights(std::span<const std::byte> file, const compiled::WeightsHeader& expected,
                   const std::string& subject) {
  auto refuse = [&](const std::string& reason, Cause cause = Cause::kBadFile) {
    throw Error(cause, subject + " " + reason);
  };
  if (file.empty()) refuse("is empty");
  compiled::WeightsHeader header{};
  std::memcpy(&header, file.data(), std::min(file.size(), sizeof header));
  if (std::memcmp(header.magic, expected.magic, std::min(file.size(), sizeof header.magic)) != 0) {
    refuse("is not a weights file from crosstorch deploy");
  }
  if (file.size() >= sizeof header) {
    if (header.format > expected.format) {
      refuse("has format " + std::to_string(header.format) + ", and this library reads format " +
                 std::to_string(expected.format) + "\n  help: use the library that was deployed with these weights",
             Cause::kUnsupported);
    }
    if (std::memcmp(&header, &expected, sizeof header) != 0) {
      refuse(
          "belongs to another model, or to another version of this one\n  help: use the weights that were deployed "
          "with this code");
    }
  }
  if (file.size() != expected.size) {
    refuse((file.size() < expected.size ? "is truncated: it has " : "is too long: it has ") +
           std::to_string(file.size()) + " bytes, and must have " + std::to_string(expected.size));
  }
}

}  // namespace crosstorch::runtime
