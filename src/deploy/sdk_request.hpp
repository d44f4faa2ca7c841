// Chooses the SDK and the Python packages for a model. `options` is always what the user asked for.
#pragma once

#include "deploy/entry_points.hpp"
#include "deploy/settings.hpp"
#include "spec/manifest.hpp"
#include "spec/request.hpp"

namespace crosstorch {

// Throws if the options name a torch release that is older than an exported program needs.
void require_new_enough(const Model& model, const fs::path& file, const Request& options,
                        const DeploySettings& settings);

// Throws if deploy cannot ship libtorch to the target. `lacking` is what the small runtime lacks, if that is the
// reason.
void require_libtorch_bundles(const Request& options, const std::string& lacking, const DataFolders& data);

// The torch releases to try for the SDK, best first. Each is a version or "latest".
Strings candidate_releases(const Model& model, const Request& options, const DeploySettings& settings);

Request torch_sdk_request(Request options, const std::string& release, const Strings& extensions,
                          const DeploySettings& settings);
Request runtime_sdk_request(Request options, const DeploySettings& settings);
Request with_image_decoders(Request request, const Target& target, const DeploySettings& settings);

// Differs between the requests whose SDKs are worth keeping side by side.
std::string describe_sdk_request(const Request& request);

// The series of torch, and of each package that has the model's operators, that Python needs for this SDK. Any
// release will do for a package whose series is empty.
StringMap python_releases(const std::vector<EntryPoint>& entries, const Request& options, const Manifest& sdk,
                          const DeploySettings& settings, const DataFolders& data);

}  // namespace crosstorch
