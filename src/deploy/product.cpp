#include "deploy/product.hpp"

#include "bundle/bundle.hpp"
#include "bundle/output.hpp"

namespace crosstorch {
namespace {

Bundle bundle_infer(const ProductRequest& request, const fs::path& output, const Sdk& sdk, Progress& progress) {
  BundleRequest bundling{.program = request.program.infer,
                         .output = output,
                         .glibc = request.glibc,
                         .keep_debug = false,
                         .extra_files = request.files,
                         .ships_all_licenses = request.links_statically,
                         .check = request.check};
  return make_bundle(sdk, bundling, progress);
}

// The check runs an `infer` that is linked against the library, in a bundle that is then discarded.
Product install_library(const ProductRequest& request, const Sdk& sdk, Progress& progress) {
  BundlePaths paths = BundlePaths::of(request.output, false);
  BundleOutput output(paths);
  if (request.check) bundle_infer(request, output.scratch() / "check", sdk, progress);
  copy_tree(request.program.library, output.draft());
  copy_tree(sdk.folder / "licenses", output.draft() / "licenses");
  for (const auto& [path, origin] : request.files) copy_entry(origin, output.draft() / path);
  Product product{paths.output, tree_bytes(output.draft())};
  output.install({});
  return product;
}

}  // namespace

Product install_product(const ProductRequest& request, const Sdk& sdk, Progress& progress) {
  if (!request.program.library.empty()) return install_library(request, sdk, progress);
  Bundle bundle = bundle_infer(request, request.output, sdk, progress);
  return {bundle.output, bundle.bytes};
}

}  // namespace crosstorch
