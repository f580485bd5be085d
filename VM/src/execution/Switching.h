// Resuming without recursion, for native code.
//
// Native code has nothing on the machine stack. So where it resumes a coroutine that has yielded in
// native code, it can simply go on as that thread, and turn back at the next yield. The resumer is
// left just as if the C function at its top were waiting in C++, and the list of running threads is
// the stack of those that wait. If native code is left as another thread than it was entered with,
// `finishSwitched` does what those C functions would have.
#pragma once

#include "execution/Driver.h"

namespace kalua::vm {

/// The innermost running thread goes on with `next`. Runs it, and then each that waits above
/// `first`, until it stops. Gives the transfer with which the C function of `first` then ends.
Transfer finishSwitched(lua_State* first, Transfer next);
/// Ends those threads instead, as an exception of the host's own passes.
void abandonSwitched(lua_State* first);

} // namespace kalua::vm
