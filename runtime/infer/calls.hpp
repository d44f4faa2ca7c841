// `infer --calls FOLDER -o OUT` makes many calls on one instance, for the check of crosstorch deploy.
//
// Each line of FOLDER/calls.txt is `reset`, or `run ENTRY FILE...` with files relative to FOLDER. For the call on line
// K, counted from 0, it writes OUT/K.N.npy for output N and OUT/K.inputN.npy for each input N that the model writes. If
// the model refuses the call or fails, it writes the message to OUT/K.error and goes on.
#pragma once

#include <string>

#include "files.hpp"
#include "session.hpp"

namespace crosstorch::infer {

// The words of each line.
std::vector<std::vector<std::string>> read_lines(const std::string& path);

// Adds the results of one call to `files`, with `prefix` before their names.
void make_call(Session& session, const std::string& name, const std::vector<std::string>& paths,
               const std::string& prefix, OutputFiles& files);

void make_calls(Session& session, const std::string& folder, const std::string& output_folder);

}  // namespace crosstorch::infer
