// Windows has no `memmem`, Apple's is quadratic, and the searchers of <functional> allocate behind
// the host's back. So outside Linux a rolling hash is compared first. Its base is random, so no
// script can choose texts that collide.
#include "system/Search.h"

#include <cstdint>
#include <cstring>
#include <random>

namespace kalua::vm::system {

namespace {

constexpr int kBits = 61;
constexpr uint64_t kPrime = (uint64_t{1} << kBits) - 1;

/// `x * y + z`, modulo the prime. Each is less than it.
uint64_t multiplyAdd(uint64_t x, uint64_t y, uint64_t z) {
    const __uint128_t whole = __uint128_t{x} * y + z;
    const uint64_t sum =
        (static_cast<uint64_t>(whole) & kPrime) + static_cast<uint64_t>(whole >> kBits);
    return sum >= kPrime ? sum - kPrime : sum;
}

} // namespace

size_t searchByHash(std::string_view text, std::string_view wanted) {
    if (text.size() < wanted.size())
        return std::string_view::npos;
    static const uint64_t base = uint64_t{std::random_device()()} << 16 | 0x101;
    const auto byte = [](char c) { return static_cast<unsigned char>(c); };
    uint64_t goal = 0;
    uint64_t window = 0;
    uint64_t leaving = kPrime - 1; // minus the weight of the byte before the window
    for (size_t i = 0; i < wanted.size(); ++i) {
        goal = multiplyAdd(goal, base, byte(wanted[i]));
        window = multiplyAdd(window, base, byte(text[i]));
        leaving = multiplyAdd(leaving, base, 0);
    }
    for (size_t at = 0;; ++at) {
        if (window == goal && text.substr(at).starts_with(wanted))
            return at;
        if (at + wanted.size() == text.size())
            return std::string_view::npos;
        window = multiplyAdd(window, base,
                             multiplyAdd(leaving, byte(text[at]), byte(text[at + wanted.size()])));
    }
}

size_t search(std::string_view text, std::string_view wanted) {
#ifdef __linux__
    const void* found = memmem(text.data(), text.size(), wanted.data(), wanted.size());
    return found != nullptr ? static_cast<const char*>(found) - text.data()
                            : std::string_view::npos;
#else
    return searchByHash(text, wanted);
#endif
}

} // namespace kalua::vm::system
