// Declared bindings: C++ functions and userdata fields whose types Kalua knows. Native code calls
// such a function directly, with unboxed arguments, and loads and stores such a field in line. The
// interpreter gives the same results and errors. See docs/embedding.md.
//
//     kalua::UserdataType<Part>(L, kPartTag, "Part")
//         .field("Position", &Part::position)
//         .field("Id", &Part::id, kalua::Access::ReadOnly)
//         .method<&Part::volume>("Volume", kalua::Purity::Pure);
//     kalua::pushFunction<distance>(L, "distance", kalua::Purity::Pure);
//
// | C++                                      | Luau                                      |
// |------------------------------------------|-------------------------------------------|
// | `double`, `float`, `int32_t`, `uint32_t` | a number                                  |
// | `bool`                                   | a boolean                                 |
// | `int64_t`                                | an `integer`                              |
// | `kalua::Vector3`                         | a vector                                  |
// | `std::string_view`                       | a string, unterminated; only a parameter  |
// | a declared type                          | its userdata; a result is a new one       |
//
// A declared function must not use the state. A standard exception that it throws is a Luau error.
// Each declaration raises a Luau error if it contradicts an earlier one.
#pragma once

#include "lua.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#pragma GCC visibility push(default)

namespace kalua {

/// Where vectors have four lanes, the last is dropped on the way in, and is 0 on the way out.
struct Vector3 {
    float x, y, z;
};

enum class Purity : uint8_t {
    Impure,
    /// It changes nothing, and its result depends only on its arguments and their bytes. If it is
    /// also `noexcept`, and takes and gives only numbers, booleans and integers, a call may be
    /// dropped, merged with another or made early. So it must accept any arguments.
    Pure,
};

enum class Access : uint8_t { ReadWrite, ReadOnly };

/// What the templates below hand to the library. A host has no need of it.
namespace detail {

enum class Kind : uint8_t {
    Void,
    Boolean,
    Double,
    Float,
    Int,
    Unsigned,
    Integer,
    Vector,
    String,
    Userdata
};

struct Type {
    Kind kind;
    const void* key; ///< tells one C++ type from another
};

struct Text {
    const char* bytes;
    size_t size;
};

/// What does not fit the register of a result.
struct Outcome {
    Vector3 vector;
    uint32_t hasThrown;
    void* userdata; ///< where to construct it
    std::exception_ptr thrown;
};

struct Signature {
    Type result;
    std::span<const Type> parameters;
    bool mayThrow;
    /// Takes the Outcome, and then each argument as its `Native`.
    void (*direct)();
    uint64_t (*withWords)(Outcome*, const uint64_t*);
};

inline constexpr size_t kMaxParameters = 12;

void pushFunction(lua_State* L, const char* name, const Signature& signature, Purity purity);
void declareType(lua_State* L, int tag, const char* name, const void* key, size_t size);
void declareField(lua_State* L, int tag, const char* name, Kind kind, size_t offset, Access access);
/// Pops the function.
void declareMethod(lua_State* L, int tag, const char* name);
void pushMethod(lua_State* L, const char* name, lua_CFunction function);
/// Pushes a userdata that has no type until it is finished.
void* beginUserdata(lua_State* L, const void* key, int& tag);
void finishUserdata(lua_State* L, void* data, int tag);

template <typename T>
inline char typeKey; // not constant, or a linker might fold them

template <typename T, Kind which, typename Passed>
struct Scalar {
    using Native = Passed;
    static constexpr Type kType{which, nullptr};
    static T read(Native value) { return static_cast<T>(value); }

    template <typename Call>
    static Native give(Outcome* /*outcome*/, Call call) {
        const auto value = static_cast<Native>(call());
        if constexpr (std::is_floating_point_v<Native>) {
            // Values are NaNs too, so no other may come in. A test of bits survives -ffast-math.
            constexpr uint64_t infinity = uint64_t{0x7FF} << 52;
            if (std::bit_cast<uint64_t>(value) << 1 > infinity << 1) [[unlikely]]
                return std::bit_cast<double>(infinity | uint64_t{1} << 51);
        }
        return value;
    }
};

template <typename T>
struct Marshal {
    static_assert(std::is_class_v<T>, "Luau has no such type; see the table above");
    static_assert(!std::is_convertible_v<T, std::string_view>, "a string is a std::string_view");
    using Native = void*;
    static constexpr Type kType{Kind::Userdata, &typeKey<T>};
    static T& read(Native data) { return *static_cast<T*>(data); }

    template <typename Call>
    static Native give(Outcome* outcome, Call call) {
        static_assert(!std::is_reference_v<decltype(call())>, "a result is a new userdata");
        static_assert(std::is_trivially_destructible_v<T>, "a result must need no destructor");
        return ::new (outcome->userdata) T(call());
    }
};

template <>
struct Marshal<void> {
    using Native = int32_t;
    static constexpr Type kType{Kind::Void, nullptr};

    template <typename Call>
    static Native give(Outcome* /*outcome*/, Call call) {
        call();
        return 0;
    }
};

template <>
struct Marshal<Vector3> {
    using Native = const Vector3*;
    static constexpr Type kType{Kind::Vector, nullptr};
    static const Vector3& read(Native lanes) { return *lanes; }

    template <typename Call>
    static Native give(Outcome* outcome, Call call) {
        return &(outcome->vector = call());
    }
};

template <>
struct Marshal<std::string_view> {
    using Native = const Text*;
    static constexpr Type kType{Kind::String, nullptr};
    static std::string_view read(Native text) { return {text->bytes, text->size}; }
};

// clang-format off
template <> struct Marshal<bool> : Scalar<bool, Kind::Boolean, int32_t> {};
template <> struct Marshal<double> : Scalar<double, Kind::Double, double> {};
template <> struct Marshal<float> : Scalar<float, Kind::Float, double> {};
template <> struct Marshal<int32_t> : Scalar<int32_t, Kind::Int, int32_t> {};
template <> struct Marshal<uint32_t> : Scalar<uint32_t, Kind::Unsigned, uint32_t> {};
template <> struct Marshal<int64_t> : Scalar<int64_t, Kind::Integer, int64_t> {};
// clang-format on

template <typename T>
using MarshalOf = Marshal<std::remove_cvref_t<T>>;

template <typename Native>
Native fromWord(uint64_t word) {
    Native value;
    std::memcpy(&value, &word, sizeof(Native)); // NOLINT(bugprone-sizeof-expression)
    return value;
}

/// Unlike `std::invoke`, these name the function where they call it, so that it can be inlined.
template <auto function, typename... Arguments>
requires std::is_pointer_v<decltype(function)>
decltype(auto) invoke(Arguments&&... arguments) {
    return function(std::forward<Arguments>(arguments)...);
}

template <auto method, typename Self, typename... Arguments>
requires std::is_member_function_pointer_v<decltype(method)>
decltype(auto) invoke(Self& self, Arguments&&... arguments) {
    return (self.*method)(std::forward<Arguments>(arguments)...);
}

template <auto function, typename Result, typename... Parameters>
struct Thunks {
    static_assert(sizeof...(Parameters) <= kMaxParameters);
    static_assert(MarshalOf<Result>::kType.kind != Kind::String, "a result cannot be a string");
    using Given = typename MarshalOf<Result>::Native;

    static Given direct(Outcome* outcome, typename MarshalOf<Parameters>::Native... arguments) {
        const auto call = [&]() -> Result {
            return detail::invoke<function>(MarshalOf<Parameters>::read(arguments)...);
        };
#ifdef __cpp_exceptions
        try {
            return MarshalOf<Result>::give(outcome, call);
        } catch (...) {
            outcome->thrown = std::current_exception();
            if (!outcome->thrown)
                throw; // no C++ exception, as when the thread is cancelled
            outcome->hasThrown = 1;
            return {};
        }
#else
        return MarshalOf<Result>::give(outcome, call);
#endif
    }

    static uint64_t withWords(Outcome* outcome, [[maybe_unused]] const uint64_t* words) {
        const Given result = [&]<size_t... index>(std::index_sequence<index...>) {
            return direct(outcome,
                          fromWord<typename MarshalOf<Parameters>::Native>(words[index])...);
        }
        (std::index_sequence_for<Parameters...>{});
        uint64_t word = 0;
        std::memcpy(&word, &result, sizeof(Given)); // NOLINT(bugprone-sizeof-expression)
        return word;
    }

    static Signature signature() {
        static constexpr std::array<Type, sizeof...(Parameters)> parameters{
            MarshalOf<Parameters>::kType...};
        constexpr bool mayThrow =
            !std::is_nothrow_invocable_v<decltype(function),
                                         decltype(MarshalOf<Parameters>::read({}))...>;
        return {MarshalOf<Result>::kType, parameters, mayThrow,
                reinterpret_cast<void (*)()>(direct), withWords};
    }
};

template <auto function, typename Self, typename Result, typename... Parameters>
Signature signatureOf(Result (* /*function*/)(Parameters...)) {
    return Thunks<function, Result, Parameters...>::signature();
}

template <auto function, typename Self, typename Result, typename Class, typename... Parameters>
Signature signatureOf(Result (Class::* /*method*/)(Parameters...)) {
    return Thunks<function, Result, Self&, Parameters...>::signature();
}

template <auto function, typename Self, typename Result, typename Class, typename... Parameters>
Signature signatureOf(Result (Class::* /*method*/)(Parameters...) const) {
    return Thunks<function, Result, Self&, Parameters...>::signature();
}

} // namespace detail

/// Pushes a Luau function that calls `function`. Any type that it names must be declared by now.
template <auto function>
void pushFunction(lua_State* L, const char* name, Purity purity = Purity::Impure) {
    static_assert(std::is_pointer_v<decltype(function)>, "a member needs UserdataType::method");
    detail::pushFunction(L, name, detail::signatureOf<function, void>(function), purity);
}

/// Pushes a new userdata of a declared type. If the constructor throws, no destructor will run, and
/// what is left on the stack is no T.
template <typename T, typename... Arguments>
T& pushUserdata(lua_State* L, Arguments&&... arguments) {
    int tag = 0;
    void* data = detail::beginUserdata(L, &detail::typeKey<T>, tag);
    T* object = nullptr;
    if constexpr (std::is_constructible_v<T, Arguments...>)
        object = ::new (data) T(std::forward<Arguments>(arguments)...);
    else
        object = ::new (data) T{std::forward<Arguments>(arguments)...};
    detail::finishUserdata(L, data, tag);
    return *object;
}

/// Gives a tag a metatable with the fields and methods of T, and T's destructor.
template <typename T>
class UserdataType {
public:
    UserdataType(lua_State* state, int tag, const char* name) : L(state), tag_(tag) {
        static_assert(alignof(T) <= 16, "a userdata is aligned to 16 bytes");
        detail::declareType(L, tag, name, &detail::typeKey<T>, sizeof(T));
        if constexpr (!std::is_trivially_destructible_v<T>)
            lua_setuserdatadtor(L, tag,
                                [](lua_State*, void* data) { static_cast<T*>(data)->~T(); });
    }

    /// The Field that lies `offset` bytes into a T.
    template <typename Field>
    UserdataType& field(const char* name, size_t offset, Access access = Access::ReadWrite) {
        constexpr detail::Kind kind = detail::MarshalOf<Field>::kType.kind;
        static_assert(kind != detail::Kind::String && kind != detail::Kind::Userdata,
                      "a field is a number, a boolean, an integer or a vector");
        detail::declareField(L, tag_, name, kind, offset,
                             std::is_const_v<Field> ? Access::ReadOnly : access);
        return *this;
    }

    template <typename Field, typename Class>
    UserdataType& field(const char* name, Field Class::*member, Access access = Access::ReadWrite) {
        Field T::*const own = member;
        alignas(T) static const std::array<char, sizeof(T)> model{};
        const auto* place = &(reinterpret_cast<const T*>(model.data())->*own);
        return field<Field>(name, reinterpret_cast<const char*>(place) - model.data(), access);
    }

    /// A member function, or a function that takes the object first. A name that starts with two
    /// underscores, such as `__add`, is that of a metamethod. `__index` and `__newindex` get only
    /// the keys that have not been declared.
    template <auto function>
    UserdataType& method(const char* name, Purity purity = Purity::Impure) {
        detail::pushFunction(L, name, detail::signatureOf<function, T>(function), purity);
        detail::declareMethod(L, tag_, name);
        return *this;
    }

    /// For a method that needs the state.
    UserdataType& method(const char* name, lua_CFunction function) {
        detail::pushMethod(L, name, function);
        detail::declareMethod(L, tag_, name);
        return *this;
    }

private:
    lua_State* L;
    int tag_;
};

} // namespace kalua

#pragma GCC visibility pop
