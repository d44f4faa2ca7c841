#include "deploy/product.hpp"

#include "bundle/bundle.hpp"
#include "bundle/output.hpp"
#include "deploy/product_audit.hpp"

namespace crosstorch {
namespace {

Bundle bundle_infer(const ProductRequest& request, const fs::path& output, const Sdk& sdk, Progress& progress) {
  BundleRequest bundling{.program = request.program.infer,
                         .output = output,
                         .glibc = request.glibc,
                         .keep_debug = false,
                         .other_names = request.other_names,
                         .extra_files = request.files,
                         .ships_all_licenses = request.links_statically,
                         .check = request.check};
  // Some systems' programs have no run path that could lead to the library.
  const fs::path& library = request.program.library;
  for (const auto& name : list_folder(library)) {
    if (name.ends_with("." + sdk.manifest.target.platform.library_suffix)) bundling.opened.push_back(library / name);
  }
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
  if (!sdk.manifest.target.platform.uses_glibc) audit_product(output.draft(), sdk);
  output.install({});
  return product;
}

}  // namespace

Product install_product(const ProductRequest& request, const Sdk& sdk, Progress& progress) {
  if (!request.program.library.empty()) return install_library(request, sdk, progress);
  ProductRequest audited = request;
  audited.check = [&](const fs::path& draft) {
    if (!sdk.manifest.target.platform.uses_glibc) audit_product(draft, sdk);
    if (request.check) request.check(draft);
  };
  Bundle bundle = bundle_infer(audited, request.output, sdk, progress);
  return {bundle.output, bundle.bytes};
}

}  // namespace crosstorch
