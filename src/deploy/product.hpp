// Installs what a deploy has built: a bundle whose program is `infer`, or the folder of a library.
#pragma once

#include <functional>

#include "deploy/program.hpp"
#include "os/tree.hpp"

namespace crosstorch {

struct ProductRequest {
  Program program;
  fs::path output;
  std::string glibc;
  Overlay files;                  // The weights and further notices, by their path in the product.
  bool links_statically = false;  // The code of all the SDK's packages is in the product, so all their notices ship.
  Strings other_names;            // Of infer.
  // It gets a bundle that runs the model. If it throws, an older product stays as it is.
  std::function<void(const fs::path& bundle)> check;
};

struct Product {
  fs::path output;
  std::uintmax_t bytes = 0;
};

Product install_product(const ProductRequest& request, const Sdk& sdk, Progress& progress);

}  // namespace crosstorch
