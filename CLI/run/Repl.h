#pragma once

#include "run/Session.h"

namespace kalua::cli {

/// Reads, evaluates and prints until the input ends, in the globals of `environment`.
void runRepl(Session& session, lua_State* environment);

} // namespace kalua::cli
