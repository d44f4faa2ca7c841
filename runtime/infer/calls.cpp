#include "calls.hpp"

#include <algorithm>

#include "files.hpp"

namespace crosstorch::infer {
namespace {

std::vector<std::string> words_of(std::string_view line) {
  constexpr std::string_view kSpaces = " \t\r";
  std::vector<std::string> words;
  for (std::size_t start = line.find_first_not_of(kSpaces); start != std::string_view::npos;) {
    const std::size_t end = line.find_first_of(kSpaces, start);
    words.emplace_back(line.substr(start, end - start));
    start = line.find_first_not_of(kSpaces, end);
  }
  return words;
}

}  // namespace

void make_call(Session& session, const std::string& name, const std::vector<std::string>& paths,
               const std::string& prefix, OutputFiles& files) {
  try {
    const ct_entry& entry = session.entry(name.c_str());
    std::vector<Array> inputs = read_inputs(entry, paths);
    const std::span<const ct_tensor> outputs = session.run(entry, inputs);
    for (std::size_t i = 0; i < outputs.size(); ++i) files.add_tensor(prefix + std::to_string(i) + ".npy", outputs[i]);
    for (std::size_t i = 0; i < entry.input_count; ++i) {
      if (entry.inputs[i].is_written != 0)
        files.add_tensor(prefix + "input" + std::to_string(i) + ".npy", inputs[i].view());
    }
  } catch (const ModelError& error) {
    files.add_text(prefix + "error", error.what());
  }
}

std::vector<std::vector<std::string>> read_lines(const std::string& path) {
  const std::string text = read_file(path);
  std::vector<std::vector<std::string>> lines;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    lines.push_back(words_of(std::string_view(text).substr(start, end - start)));
    start = end + 1;
  }
  return lines;
}

void make_calls(Session& session, const std::string& folder, const std::string& output_folder) {
  const std::string list = folder + "/calls.txt";
  const std::vector<std::vector<std::string>> lines = read_lines(list);
  for (std::size_t line = 0; line < lines.size(); ++line) {
    const std::vector<std::string>& words = lines[line];
    if (words.size() == 1 && words[0] == "reset") {
      session.reset();
    } else if (words.size() >= 2 && words[0] == "run") {
      std::vector<std::string> paths(words.begin() + 2, words.end());
      for (std::string& path : paths) path.insert(0, folder + "/");
      OutputFiles files(output_folder, paths);
      make_call(session, words[1], paths, std::to_string(line) + ".", files);
      files.commit();
    } else if (!words.empty()) {
      throw BadInput(list + ":" + std::to_string(line + 1) + ": a line must be `reset` or `run ENTRY FILE...`");
    }
  }
}

}  // namespace crosstorch::infer
