// The training steps of the check, which `infer --calls FOLDER -o OUT` makes after the calls if the model can train.
//
// It starts from the exported weights. Line K of FOLDER/steps.txt, counted from 0, is one of these:
//   seed N
//   step RATE FILE...    writes OUT/step.K.npy, which holds the loss and then all gradients
//   resume               writes a checkpoint, resets the instance and reads the checkpoint
//   save                 writes OUT/step.K.safetensors
//   run ENTRY FILE...    as in calls.txt, with "step." before the names of the results
// If a step fails, it writes the message to OUT/step.K.error and ends.
#pragma once

#include <string>

#include "../infer/session.hpp"

namespace crosstorch::train {

void make_steps(infer::Session& session, const std::string& folder, const std::string& output_folder);

}  // namespace crosstorch::train
