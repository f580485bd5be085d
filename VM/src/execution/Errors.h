// Raising errors. An error is a C++ exception, so that hosts' destructors run. It leaves the frames
// on the VM stack as they were, for a handler or a traceback to read.
#pragma once

#include "feedback/Caches.h"

#include <exception>
#include <string>

namespace kalua::vm {

/// It carries its own value, since a destructor that it runs may raise and catch another error. The
/// state lists those in flight, for the collector.
class LuaError final : public std::exception {
public:
    LuaError(Global& state, Value thrown, int code) noexcept;
    LuaError(const LuaError& other);
    LuaError& operator=(const LuaError&) = delete;
    ~LuaError() override;

    [[nodiscard]] const char* what() const noexcept override;
    [[nodiscard]] bool belongsTo(const Global& state) const { return global_ == &state; }
    [[nodiscard]] const LuaError* nextInFlight() const { return next_; }
    /// Lets the errors in flight outlive a state that closes.
    static void detachAll(Global& state);

    Value value;
    int status;

private:
    void unlink();

    Global* global_;
    LuaError* next_ = nullptr;
    std::string detachedText_;
};

class Landing;

/// A state's errors that nothing has caught yet.
struct PendingErrors {
    /// The one that the driver is unwinding for.
    Value current = Value::nil();
    /// Those that are C++ exceptions just now.
    LuaError* inFlight = nullptr;

    // For LUA_USE_LONGJMP; see Landing.h.
    /// Whether the innermost code on the machine stack is the host's.
    bool isInHost = true;
    /// Null if nothing protects it.
    Landing* landing = nullptr;
    /// The one that is on its way there.
    std::exception_ptr passing;
};

struct GlobalWithErrors : GlobalWithCaches {
    PendingErrors errors;
};

inline PendingErrors& errorsOf(Global& global) {
    return static_cast<GlobalWithErrors&>(global).errors;
}

/// For messages, see `raiseError` in Hooks.h. It is inlined to leave one frame less to unwind.
[[noreturn, gnu::always_inline]] inline void raiseValue(lua_State* L, Value error,
                                                        int status = LUA_ERRRUN) {
    throw LuaError(*L->global, error, status);
}
[[noreturn]] void raiseReadOnly(lua_State* L);

/// Makes an exception, which may be a host's, the pending error, and gives its status. What is no
/// `std::exception` is not Luau's to catch: the VM only tidies up and lets it pass.
int captureError(lua_State* L, const std::exception& caught);

/// A chunk's name as messages show it.
std::string shortSource(std::string_view chunkName);
void appendShortSource(std::string& text, std::string_view chunkName);
/// "chunk:line"
void appendPosition(std::string& text, const Proto* proto, int line);

} // namespace kalua::vm
