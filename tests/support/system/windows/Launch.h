// What programs and errands have in common.
#pragma once

#include "Win32.h"
#include "support/system/Processes.h"

namespace kalua::test {

/// The exit code of a process that ran out of time. It is an error in the range for applications.
inline constexpr DWORD kLateCode = 0xE000'0001;

/// For a handle that children inherit.
inline SECURITY_ATTRIBUTES inherited{sizeof(SECURITY_ATTRIBUTES), nullptr, TRUE};

} // namespace kalua::test
