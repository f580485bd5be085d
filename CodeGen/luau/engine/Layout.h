// The JIT's part of what execution/Layout.h describes.
#pragma once

#include "execution/Layout.h"

namespace kalua::jit {

#pragma GCC visibility push(default)
extern "C" const vm::LayoutRow kalua_jit_layout[];
#pragma GCC visibility pop

} // namespace kalua::jit
