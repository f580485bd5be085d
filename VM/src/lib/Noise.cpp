// Scripts generate worlds from this function, so its tables and the order of its roundings are
// fixed by the values that other Luau implementations give.
#include "lib/Noise.h"

#include "bytecode/Arithmetic.h"

#include <array>

namespace kalua::vm::lib {
namespace {

/// The permutation that Perlin published.
constexpr std::array<uint8_t, 256> kPermutation{
    151, 160, 137, 91,  90,  15,  131, 13,  201, 95,  96,  53,  194, 233, 7,   225, 140, 36,  103,
    30,  69,  142, 8,   99,  37,  240, 21,  10,  23,  190, 6,   148, 247, 120, 234, 75,  0,   26,
    197, 62,  94,  252, 219, 203, 117, 35,  11,  32,  57,  177, 33,  88,  237, 149, 56,  87,  174,
    20,  125, 136, 171, 168, 68,  175, 74,  165, 71,  134, 139, 48,  27,  166, 77,  146, 158, 231,
    83,  111, 229, 122, 60,  211, 133, 230, 220, 105, 92,  41,  55,  46,  245, 40,  244, 102, 143,
    54,  65,  25,  63,  161, 1,   216, 80,  73,  209, 76,  132, 187, 208, 89,  18,  169, 200, 196,
    135, 130, 116, 188, 159, 86,  164, 100, 109, 198, 173, 186, 3,   64,  52,  217, 226, 250, 124,
    123, 5,   202, 38,  147, 118, 126, 255, 82,  85,  212, 207, 206, 59,  227, 47,  16,  58,  17,
    182, 189, 28,  42,  223, 183, 170, 213, 119, 248, 152, 2,   44,  154, 163, 70,  221, 153, 101,
    155, 167, 43,  172, 9,   129, 22,  39,  253, 19,  98,  108, 110, 79,  113, 224, 232, 178, 185,
    112, 104, 218, 246, 97,  228, 251, 34,  242, 193, 238, 210, 144, 12,  191, 179, 162, 241, 81,
    51,  145, 235, 249, 14,  239, 107, 49,  192, 214, 31,  181, 199, 106, 157, 184, 84,  204, 176,
    115, 121, 50,  45,  127, 4,   150, 254, 138, 236, 205, 93,  222, 114, 67,  29,  24,  72,  243,
    141, 128, 195, 78,  66,  215, 61,  156, 180};

/// Towards the twelve edges of a cube, with four repeated.
// clang-format off
constexpr float kGradients[16][3] = {
    {1, 1, 0}, {-1, 1, 0}, {1, -1, 0}, {-1, -1, 0},
    {1, 0, 1}, {-1, 0, 1}, {1, 0, -1}, {-1, 0, -1},
    {0, 1, 1}, {0, -1, 1}, {0, 1, -1}, {0, -1, -1},
    {1, 1, 0}, {0, -1, 1}, {-1, 1, 0}, {0, -1, -1}};
// clang-format on

/// Where a coordinate lies between two planes of the lattice.
struct Axis {
    uint8_t cell;
    float offset;
    float weight; ///< of the far plane

    explicit Axis(double coordinate) {
        const auto position = static_cast<float>(coordinate);
        const float plane = std::floor(position);
        cell = static_cast<uint8_t>(toInt32(plane));
        offset = position - plane;
        weight = offset * offset * offset * (offset * (offset * 6 - 15) + 10);
    }

    [[nodiscard]] uint8_t hash(uint8_t seed, int side) const {
        return kPermutation[static_cast<uint8_t>(seed + cell + side)];
    }
    [[nodiscard]] float distanceFrom(int side) const { return offset - static_cast<float>(side); }
    [[nodiscard]] float blend(float near, float far) const { return near + weight * (far - near); }
};

} // namespace

[[gnu::flatten]] double noise(double x, double y, double z) {
    const Axis u(x);
    const Axis v(y);
    const Axis w(z);
    const auto corner = [&](int i, int j, int k) {
        const float* gradient = kGradients[w.hash(v.hash(u.hash(0, i), j), k) % 16];
        return gradient[0] * u.distanceFrom(i) + gradient[1] * v.distanceFrom(j) +
               gradient[2] * w.distanceFrom(k);
    };
    const auto edge = [&](int j, int k) { return u.blend(corner(0, j, k), corner(1, j, k)); };
    const auto face = [&](int k) { return v.blend(edge(0, k), edge(1, k)); };
    return w.blend(face(0), face(1));
}

} // namespace kalua::vm::lib
