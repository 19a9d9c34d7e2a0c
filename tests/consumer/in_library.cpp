#include "losses.hpp"

float loss_in_library() { return loss_here(); }
