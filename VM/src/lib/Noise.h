#pragma once

namespace kalua::vm::lib {

/// Perlin's improved gradient noise (2002), in single precision. It is 0 at whole coordinates.
double noise(double x, double y, double z);

} // namespace kalua::vm::lib
