#include "bytecode/Compiling.h"

#include <algorithm>
#include <array>

namespace kalua::vm {

namespace {

/// The threads that are compiling, as far as there is room. A thread-local variable would either
/// allocate in a signal handler, or keep a plugin from loading.
std::array<std::atomic<std::thread::id>, 16> compilers;

} // namespace

Compiling::Compiling() {
    for (std::atomic<std::thread::id>& place : compilers) {
        if (std::thread::id none; place.compare_exchange_strong(none, std::this_thread::get_id())) {
            place_ = &place;
            return;
        }
    }
}

Compiling::~Compiling() {
    if (place_ != nullptr)
        *place_ = std::thread::id();
}

bool Compiling::isUnderWayOn(std::thread::id thread) noexcept {
    return std::ranges::any_of(
        compilers, [&](const auto& place) { return place.load() == thread; });
}

} // namespace kalua::vm
