// The functions of <cmath> that MinGW replaces with inexact ones: its `pow(10, -2)` is not 0.01,
// and its sine of pi is wrong from the fifth digit. Windows' own are reached by their imports.
#pragma once

#include <cmath>

#ifdef __MINGW32__
extern "C" {
extern double (*__imp_pow)(double, double);
extern double (*__imp_sin)(double);
extern double (*__imp_cos)(double);
}
#endif

namespace kalua::vm::system {

// clang-format off
#ifdef __MINGW32__
inline double pow(double base, double exponent) { return __imp_pow(base, exponent); }
inline double sin(double x) { return __imp_sin(x); }
inline double cos(double x) { return __imp_cos(x); }
#else
using std::cos;
using std::pow;
using std::sin;
#endif
// clang-format on

} // namespace kalua::vm::system
