// `infer --calls FOLDER -o OUT` makes many calls on one instance, for the check of crosstorch deploy.
//
// Each line of FOLDER/calls.txt is `reset`, or `run ENTRY FILE...` with files relative to FOLDER. For the call on line
// K, counted from 0, it writes OUT/K.N.npy for output N and OUT/K.inputN.npy for each input N that the model writes. If
// the model refuses the call or fails, it writes the message to OUT/K.error and goes on.
#pragma once

#include <string>

#include "session.hpp"

namespace crosstorch::infer {

void make_calls(Session& session, const std::string& folder, const std::string& output_folder);

}  // namespace crosstorch::infer
