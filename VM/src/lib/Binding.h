// Turns a plain C++ function into a library function, and into that function's fast form.
//
// The parameter types say what the arguments must be. The library function converts them or raises
// the usual error; the fast form gives up unless they are right as they are. Both then call the
// same definition, so they cannot disagree.
#pragma once

#include "lib/Arguments.h"
#include "lib/FastBuiltins.h"

#include <optional>
#include <tuple>

namespace kalua::vm::lib {

/// How a C++ type stands for a Luau one: `int32_t` and `uint32_t` for a number that is truncated,
/// `int64_t` for an integer, and Lanes for a vector.
template <typename T>
struct Parameter;

template <typename T, T (*convert)(double)>
struct NumberParameter {
    static bool accepts(Value value) { return value.isNumber(); }
    static T read(Value value) { return convert(value.asNumber()); }
    static T check(lua_State* L, int position) { return convert(numberArgument(L, position)); }
};

inline double unchanged(double number) {
    return number;
}

template <>
struct Parameter<double> : NumberParameter<double, unchanged> {};
template <>
struct Parameter<int32_t> : NumberParameter<int32_t, toInt32> {};
template <>
struct Parameter<uint32_t> : NumberParameter<uint32_t, toUint32> {};

template <>
struct Parameter<int64_t> {
    static bool accepts(Value value) { return isInteger(value); }
    static int64_t read(Value value) { return asInteger(value); }
    static int64_t check(lua_State* L, int position) { return integerArgument(L, position); }
};

template <>
struct Parameter<Lanes> {
    static bool accepts(Value value) { return value.isVector(); }
    static Lanes read(Value value) { return value.asVector()->lanes; }
    static Lanes check(lua_State* L, int position) {
        const Value value = argumentAt(L, position);
        if (!accepts(value)) [[unlikely]]
            luaL_typeerror(L, position, "vector");
        return read(value);
    }
};

template <>
struct Parameter<String*> {
    static bool accepts(Value value) { return value.isString(); }
    static String* read(Value value) { return value.asString(); }
    static String* check(lua_State* L, int position) { return stringArgument(L, position); }
};

template <>
struct Parameter<Buffer*> {
    static bool accepts(Value value) { return objectOf<Buffer>(value) != nullptr; }
    static Buffer* read(Value value) { return value.as<Buffer>(); }
    static Buffer* check(lua_State* L, int position) {
        return objectArgument<Buffer>(L, position, "buffer");
    }
};

// A definition that may refuse its arguments has done nothing then, and leaves the error to the
// library's function. It gives an optional, or if native code calls it, one of these two.
enum class Done : int32_t { Refused = -1, Yes };
enum class Bits : int64_t { Refused = -1 };

template <typename T>
Value box([[maybe_unused]] lua_State* L, T result) {
    if constexpr (requires { result.has_value(); })
        return result ? box(L, *result) : Value::absent();
    else if constexpr (std::is_same_v<T, Done>)
        return result == Done::Yes ? kNoResult : Value::absent();
    else if constexpr (std::is_same_v<T, Bits>)
        return result != Bits::Refused ? numberOf(static_cast<int64_t>(result)) : Value::absent();
    else if constexpr (std::is_same_v<T, bool>)
        return Value::boolean(result);
    else if constexpr (std::is_same_v<T, int64_t>)
        return newInteger(L, result);
    else if constexpr (std::is_same_v<T, Lanes>)
        return newVector(L, result);
    else
        return Value::number(static_cast<double>(result));
}

template <auto definition, typename Signature = decltype(definition)>
struct Bound;

template <auto definition, typename Result, typename... Types>
struct Bound<definition, Result (*)(Types...)> {
    static constexpr int kArity = sizeof...(Types);

    static int function(lua_State* L) {
        return [&]<size_t... index>(std::index_sequence<index...>) {
            // Braces evaluate in order, so the first bad argument is the one reported.
            const std::tuple<Types...> arguments{Parameter<Types>::check(L, index + 1)...};
            return results(L, box(L, definition(std::get<index>(arguments)...)));
        }
        (std::index_sequence_for<Types...>{});
    }

    static Value fastForm(lua_State* L, const Value* arguments, int count) {
        return [&]<size_t... index>(std::index_sequence<index...>) {
            if (count < int{sizeof...(Types)} ||
                !(Parameter<Types>::accepts(arguments[index]) && ...))
                return Value::absent();
            return box(L, definition(Parameter<Types>::read(arguments[index])...));
        }
        (std::index_sequence_for<Types...>{});
    }
};

/// The fast form of a function with optional arguments: a definition for each count.
template <auto... definitions>
struct Overloads {
    /// Calls `use<definition>()` for the one that takes so many arguments, if any does.
    template <typename Use>
    static void forArity(int count, Use use) {
        ((count == Bound<definitions>::kArity ? use.template operator()<definitions>() : void()),
         ...);
    }

    static Value fastForm(lua_State* L, const Value* arguments, int count) {
        Value result = Value::absent();
        forArity(
            count, [&]<auto definition>() {
                result = Bound<definition>::fastForm(L, arguments, count);
            });
        return result;
    }
};

/// Combines any number of arguments from the left. With none, the result is `neutral`, or an error
/// if there is no such value.
template <typename T, T (*combine)(T, T), auto... neutral>
struct Folded {
    static T fold(lua_State* L) {
        const int count = argumentCount(L);
        if constexpr (sizeof...(neutral) != 0) {
            if (count == 0)
                return T{neutral...};
        }
        T result = Parameter<T>::check(L, 1);
        for (int position = 2; position <= count; ++position)
            result = combine(result, Parameter<T>::check(L, position));
        return result;
    }

    static int function(lua_State* L) {
        const Value result = fastForm(L, L->base, argumentCount(L));
        return results(L, result != Value::absent() ? result : box(L, fold(L)));
    }

    static Value fastForm(lua_State* L, const Value* arguments, int count) {
        if (count == 0 || !Parameter<T>::accepts(arguments[0]))
            return Value::absent();
        T result = Parameter<T>::read(arguments[0]);
        for (int i = 1; i < count; ++i) {
            if (!Parameter<T>::accepts(arguments[i]))
                return Value::absent();
            result = combine(result, Parameter<T>::read(arguments[i]));
        }
        return box(L, result);
    }
};

template <auto definition>
inline constexpr lua_CFunction kFunction = Bound<definition>::function;

/// For builtins too irregular for `Bound`, the fast form is the definition. The library function
/// puts the arguments right, or raises an error, and then ends with this.
inline int runFastForm(lua_State* L, Builtin builtin) {
    const Value result = kFastBuiltins[static_cast<size_t>(builtin)](L, L->base, argumentCount(L));
    return result == kNoResult ? 0 : results(L, result);
}

} // namespace kalua::vm::lib
