// Only for a program that links `test_guarded_new`.
#pragma once

namespace kalua::test {

/// The program defines this. `operator new` asks it each time, and throws if it says so.
bool isNewRefused();

} // namespace kalua::test
