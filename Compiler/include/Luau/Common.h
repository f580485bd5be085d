// The macros and the lists of flags that hosts of upstream Luau use. Kalua itself has no flags and
// never calls the handler of assertions: the lists hold only what the host defines.
#pragma once

// NOLINTBEGIN: the names and the macros are the interface.
#include <string.h>

#if defined(_MSC_VER) && !defined(__clang__)
#define LUAU_NORETURN __declspec(noreturn)
#define LUAU_NOINLINE __declspec(noinline)
#define LUAU_FORCEINLINE __forceinline
#define LUAU_MAYBE_UNUSED [[maybe_unused]]
#define LUAU_FALLTHROUGH [[fallthrough]]
#define LUAU_PRINTF_ATTR(formatIndex, firstIndex)
#define LUAU_LIKELY(condition) (!!(condition))
#define LUAU_UNLIKELY(condition) (!!(condition))
#define LUAU_UNREACHABLE() __assume(false)
#define LUAU_DEBUGBREAK() __debugbreak()
#else
#define LUAU_NORETURN __attribute__((__noreturn__))
#define LUAU_NOINLINE __attribute__((__noinline__))
#define LUAU_FORCEINLINE inline __attribute__((__always_inline__))
#define LUAU_MAYBE_UNUSED __attribute__((__unused__))
#define LUAU_FALLTHROUGH __attribute__((__fallthrough__))
#define LUAU_PRINTF_ATTR(formatIndex, firstIndex)                                                  \
    __attribute__((__format__(__printf__, formatIndex, firstIndex)))
#define LUAU_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define LUAU_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LUAU_UNREACHABLE() __builtin_unreachable()
#define LUAU_DEBUGBREAK() __builtin_trap()
#endif

namespace Luau {

/// Returns 0 to go on after a failed LUAU_ASSERT.
using AssertHandler = int (*)(const char* expression, const char* file, int line,
                              const char* function);

inline AssertHandler& assertHandler() {
    static AssertHandler installed;
    return installed;
}

inline int assertCallHandler(const char* expression, const char* file, int line,
                             const char* function) {
    return assertHandler() == nullptr ? 1 : assertHandler()(expression, file, line, function);
}

/// A named setting. Those of one type form a list, the latest first.
template <typename T>
struct FValue {
    FValue(const char* flagName, T initial, bool isDynamic)
        : name(flagName), value(initial), dynamic(isDynamic) {
        list = this;
    }
    operator T() const { return value; }

    static FValue* list;

    const char* name;
    T value;
    bool dynamic;
    unsigned version = 0;
    FValue* next = list;
};

template <typename T>
FValue<T>* FValue<T>::list;

} // namespace Luau

#if defined(NDEBUG) && !defined(LUAU_ENABLE_ASSERT)
#define LUAU_ASSERT(condition) static_cast<void>(sizeof(!(condition)))
#else
#define LUAU_ASSERTENABLED
#define LUAU_ASSERT(condition)                                                                     \
    ((condition) || !::Luau::assertCallHandler(#condition, __FILE__, __LINE__, __func__)           \
         ? void()                                                                                  \
         : LUAU_DEBUGBREAK())
#endif

#define KALUA_DECLARE_FLAG(space, Type, name)                                                      \
    namespace space {                                                                              \
    extern ::Luau::FValue<Type> name;                                                              \
    }
#define KALUA_DEFINE_FLAG(space, Type, name, initial, isDynamic)                                   \
    namespace space {                                                                              \
    ::Luau::FValue<Type> name(#name, initial, isDynamic);                                          \
    }

#define LUAU_FASTFLAG(name) KALUA_DECLARE_FLAG(FFlag, bool, name)
#define LUAU_FASTINT(name) KALUA_DECLARE_FLAG(FInt, int, name)
#define LUAU_DYNAMIC_FASTFLAG(name) KALUA_DECLARE_FLAG(DFFlag, bool, name)
#define LUAU_DYNAMIC_FASTINT(name) KALUA_DECLARE_FLAG(DFInt, int, name)
#define LUAU_FASTFLAGVARIABLE(name) KALUA_DEFINE_FLAG(FFlag, bool, name, false, false)
#define LUAU_FASTINTVARIABLE(name, initial) KALUA_DEFINE_FLAG(FInt, int, name, initial, false)
#define LUAU_DYNAMIC_FASTFLAGVARIABLE(name, initial)                                               \
    KALUA_DEFINE_FLAG(DFFlag, bool, name, initial, true)
#define LUAU_DYNAMIC_FASTINTVARIABLE(name, initial)                                                \
    KALUA_DEFINE_FLAG(DFInt, int, name, initial, true)
// NOLINTEND
