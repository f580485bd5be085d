#include <cstdio>

extern "C" {
/// Where Debian's asmjit reports a failed assertion; see cmake/Asmjit.cmake.
std::FILE* kaluaStandardError =
    stderr; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
}
