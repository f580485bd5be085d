// A form is one use of the C API, and a call is a form with operands drawn from a seed. A form
// draws the same in every tier, and writes to the transcript only what all tiers must agree on.
#pragma once

#include "Stage.h"

class Call;

struct Form {
    /// It changes nothing that a script can see.
    static constexpr unsigned kReadsOnly = 1;
    /// It is made in a protected call. The others are not, since a call tells the JIT that the
    /// state may have changed.
    static constexpr unsigned kMayRaise = 2;
    /// What it gives depends on the frames of a loop that is running.
    static constexpr unsigned kNeedsIdleState = 4;

    void (*make)(Call&);
    int weight;
    unsigned traits = 0;
    /// It is more likely around a loop that mentions one of these words.
    std::string_view topics{};

    [[nodiscard]] bool has(unsigned trait) const { return (traits & trait) != 0; }
};

std::span<const Form> tableForms();
std::span<const Form> valueForms();
std::span<const Form> stateForms();
std::span<const Form> errorForms();
std::span<const Form> memoryForms();

/// Whether `word` is in `text`, and not just as a part of a longer name.
bool mentions(std::string_view text, std::string_view word);

/// The types whose values have one metatable among them.
inline constexpr std::string_view kSharedMetatableTypes[] = {
    "nil", "boolean", "number", "integer", "vector", "string", "function", "buffer"};
void pushSampleOf(lua_State* L, std::string_view type);

class Call {
public:
    Call(Stage& stage, lua_State* L, uint32_t seed, std::string_view focus)
        : stage(stage), L(L), random(seed), focus_(focus) {}

    void make(const Form& form);

    /// Mostly one of the names that the running loop mentions, if there is any.
    std::string_view choose(std::span<const std::string_view> names);
    std::string_view chooseField();
    int chooseItem();

    // These push a value and describe it.
    std::string pushTable();
    /// Also one that is the script's alone to change.
    std::string pushTableToRead();
    std::string pushFunction();
    std::string pushKey();
    /// Mostly one of this type, so that the loop goes on without an error.
    std::string pushValue(int likelyType = LUA_TNONE);
    std::string pushMetatable();
    std::string pushEnvironment();

    /// Starts a line of the transcript.
    template <typename... Parts>
    void say(const Parts&... parts) {
        stage.write(join("\n    ", parts...));
    }
    template <typename... Parts>
    void answer(const Parts&... parts) {
        stage.write(join(" -> ", parts...));
    }
    [[nodiscard]] std::string show(int index = -1) const { return stage.show(L, index); }
    void require(bool holds, const char* symptom, const std::string& detail = "") const {
        if (!holds)
            stage.report.fail(symptom, detail);
    }

    Stage& stage;
    lua_State* L;
    Random random;

private:
    [[nodiscard]] bool isInFocus(std::string_view name) const { return mentions(focus_, name); }
    std::string pushNamed(std::span<const std::string_view> names);
    std::string pushNewTable();
    std::string pushNewFunction();

    std::string_view focus_;
};
