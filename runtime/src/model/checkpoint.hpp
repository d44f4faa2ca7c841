// The files of a model that trains. Both kinds are safetensors files, and later releases must keep reading them.
//
// A file of weights has the trained tensors under their names in state_dict, and the metadata "crosstorch": "weights".
//
// A checkpoint has "crosstorch": "checkpoint", and in format 1:
//   metadata   "version" ("1"), "optimizer", "seed", "steps", the caller's "note", and "frozen", which is the sum of
//              the Adler-32 checksums of the other tensors of state_dict
//   tensors    those of a file of weights; "state/NAME" for each other tensor that a step changes; and for Adam and
//              AdamW, "exp_avg/NAME" and "exp_avg_sq/NAME" for each parameter
#pragma once

#include <string>

#include "model/training.hpp"

namespace crosstorch::runtime {

void save_weights(const Instance& instance, const std::string& path);
void save_checkpoint(const Instance& instance, TrainingState& state, const std::string& path, const std::string& note);

// These two change nothing if they throw.
void load_weights(Instance& instance, const std::string& path);
// Returns the note.
std::string load_checkpoint(Instance& instance, TrainingState& state, const std::string& path);

}  // namespace crosstorch::runtime
