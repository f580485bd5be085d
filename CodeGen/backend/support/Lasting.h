#pragma once

namespace kalua::backend {

/// Holds a static object that is never destroyed, since code may outlive any other.
template <class T>
union Lasting {
    constexpr Lasting() : value() {}
    Lasting(const Lasting&) = delete;
    Lasting& operator=(const Lasting&) = delete;
    ~Lasting() {} // NOLINT(modernize-use-equals-default)

    T value;
};

} // namespace kalua::backend
