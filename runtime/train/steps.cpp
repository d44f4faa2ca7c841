#include "steps.hpp"

#include <cstdio>
#include <cstring>

#include "../infer/calls.hpp"

namespace crosstorch::train {
namespace {

infer::Array joined_outputs(const infer::Session& session) {
  std::size_t bytes = 0;
  for (const ct_tensor& each : session.outputs()) bytes += infer::byte_count(each);
  infer::Array joined(CT_FLOAT32, {static_cast<std::int64_t>(bytes / sizeof(float))});
  unsigned char* next = joined.bytes.data();
  for (const ct_tensor& each : session.outputs()) {
    std::memcpy(next, each.data, infer::byte_count(each));
    next += infer::byte_count(each);
  }
  return joined;
}

void resume_from(infer::Session& session, const std::string& path) {
  infer::require_success(ct_save_checkpoint(session.instance(), path.c_str(), nullptr));
  session.reset();
  infer::require_success(ct_train_seed(session.instance(), 0));
  infer::require_success(ct_load_checkpoint(session.instance(), path.c_str(), nullptr));
  std::remove(path.c_str());
}

void follow_line(infer::Session& session, const std::vector<std::string>& words, const std::string& folder,
                 const std::string& output_folder, const std::string& prefix, infer::OutputFiles& files) {
  std::vector<std::string> paths;
  for (std::size_t i = 2; i < words.size(); ++i) paths.push_back(folder + "/" + words[i]);
  const std::string command = words.empty() ? "" : words[0];
  if (command == "seed" && words.size() == 2) {
    infer::require_success(ct_train_seed(session.instance(), std::stoull(words[1])));
  } else if (command == "step" && words.size() > 2) {
    const ct_training& training = *session.training();
    std::vector<infer::Array> inputs =
        infer::read_inputs({"", training.input_count, training.inputs, 0, nullptr, nullptr}, paths);
    session.step(inputs, std::stod(words[1]));
    files.add_tensor(prefix + "npy", joined_outputs(session).view());
  } else if (command == "resume") {
    resume_from(session, output_folder + "/" + prefix + "checkpoint");
  } else if (command == "save") {
    infer::require_success(ct_save_weights(session.instance(), (output_folder + "/" + prefix + "safetensors").c_str()));
  } else if (command == "run" && words.size() >= 2) {
    infer::make_call(session, words[1], paths, prefix, files);
  } else {
    throw infer::BadInput(folder + "/steps.txt has a line that is not seed, step, resume, save or run");
  }
}

}  // namespace

void make_steps(infer::Session& session, const std::string& folder, const std::string& output_folder) {
  const std::vector<std::vector<std::string>> lines = infer::read_lines(folder + "/steps.txt");
  infer::OutputFiles files(output_folder, {});
  session.reset();
  for (std::size_t line = 0; line < lines.size(); ++line) {
    const std::string prefix = "step." + std::to_string(line) + ".";
    try {
      follow_line(session, lines[line], folder, output_folder, prefix, files);
    } catch (const infer::ModelError& error) {
      files.add_text(prefix + "error", error.what());
      break;
    }
  }
  files.commit();
}

}  // namespace crosstorch::train
