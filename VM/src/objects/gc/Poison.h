// Tells AddressSanitizer which cells are free, since it sees only the chunks that hold them.
#pragma once

#include <cstddef>

#if defined(__SANITIZE_ADDRESS__)
#define KALUA_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define KALUA_ADDRESS_SANITIZER
#endif
#endif

#ifdef KALUA_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace kalua::vm {

#ifdef KALUA_ADDRESS_SANITIZER
/// If so, cells are handed out one by one, as inline allocation could not unpoison them.
inline constexpr bool kPoisons = true;
inline constexpr auto poison = __asan_poison_memory_region;
inline constexpr auto unpoison = __asan_unpoison_memory_region;
#else
inline constexpr bool kPoisons = false;
inline void poison(const void* /*start*/, size_t /*bytes*/) {}
inline void unpoison(const void* /*start*/, size_t /*bytes*/) {}
#endif

} // namespace kalua::vm
