// What the instructions of a loop, from `header` to `last`, say before it is walked.
#pragma once

#include "graph/FrameState.h"

namespace kalua::jit {

vm::RegisterSet assignedIn(const FrameState& frame, int header, int last);

} // namespace kalua::jit
