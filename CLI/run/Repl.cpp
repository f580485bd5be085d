#include "run/Repl.h"

#include "Files.h"
#include "system/InterruptKey.h"
#include "system/LineEditor.h"
#include "system/Process.h"

#include "lualib.h"

#include <atomic>
#include <iostream>

namespace kalua::cli {

namespace {

using system::LineEditor;

/// Makes Ctrl-C raise an error in the entry that is running, instead of ending the process.
class KeyboardInterrupt {
public:
    explicit KeyboardInterrupt(lua_State* L) {
        callbacks = lua_callbacks(L);
        system::onInterruptKey([] { callbacks.load()->interrupt = interrupt; });
    }
    ~KeyboardInterrupt() {
        system::onInterruptKey(nullptr);
        clear();
    }
    KeyboardInterrupt(const KeyboardInterrupt&) = delete;
    KeyboardInterrupt& operator=(const KeyboardInterrupt&) = delete;

    static void clear() { callbacks.load()->interrupt = nullptr; }

private:
    static void interrupt(lua_State* L, int collectorState) {
        if (collectorState >= 0)
            return;
        lua_rawcheckstack(L, 1);
        raiseError(L, "interrupted");
    }

    static inline std::atomic<lua_Callbacks*> callbacks; // a signal handler has no argument for it
};

LineEditor::Outcome readPlainLine(std::string& line) {
    return std::getline(std::cin, line) ? LineEditor::Outcome::Line : LineEditor::Outcome::End;
}

enum class Entry { Loaded, Incomplete, Invalid };

bool endsTooSoon(std::string_view message) {
    return message.find("got <eof>") != std::string_view::npos ||
           message.find("unfinished comment") != std::string_view::npos;
}

/// Tries the text as an expression, then as statements. Pushes the function or the message.
Entry loadEntry(Session& session, lua_State* thread, const std::string& text) {
    bool isIncomplete = false;
    for (const char* prefix : {"return ", ""}) {
        lua_settop(thread, 0);
        if (session.load(thread, {chunkName(kStandardInput), prefix + text}))
            return Entry::Loaded;
        isIncomplete |= endsTooSoon(toText(thread, -1));
    }
    return isIncomplete ? Entry::Incomplete : Entry::Invalid;
}

void evaluate(Session& session, lua_State* thread) {
    KeyboardInterrupt::clear();
    if (session.run(thread, 0).has_value() || lua_gettop(thread) == 0)
        return;

    int resultCount = lua_gettop(thread);
    lua_rawcheckstack(thread, 2);
    if (lua_getglobal(thread, "_PRETTYPRINT") == LUA_TNIL) {
        lua_pop(thread, 1);
        lua_getglobal(thread, "print");
    }
    lua_insert(thread, 1);
    session.run(thread, resultCount);
}

} // namespace

void runRepl(Session& session, lua_State* environment) {
    std::optional<LineEditor> editor;
    if (system::isTerminal(stdin))
        editor.emplace();
    KeyboardInterrupt keyboard(environment);
    lua_resetthread(environment);
    lua_setsafeenv(environment, LUA_GLOBALSINDEX, false); // an entry may replace any global

    std::string text;
    std::string line;
    std::string unfinished; // the syntax error that stands if the input ends here
    for (;;) {
        LineEditor::Outcome outcome =
            editor ? editor->read(text.empty() ? "> " : ">> ", line) : readPlainLine(line);
        if (outcome == LineEditor::Outcome::End)
            break;
        if (outcome == LineEditor::Outcome::Cancelled) {
            text.clear();
            continue;
        }

        text += line;
        // An error ends a thread, so each entry has a new one with the same globals.
        lua_State* thread = lua_newthread(environment);
        switch (loadEntry(session, thread, text)) {
        case Entry::Loaded:
            evaluate(session, thread);
            text.clear();
            break;
        case Entry::Invalid:
            printError(toText(thread, -1));
            text.clear();
            break;
        case Entry::Incomplete:
            unfinished = toText(thread, -1);
            text += '\n';
            break;
        }
        lua_pop(environment, 1);
        std::fflush(stdout);
    }
    if (!text.empty())
        printError(unfinished);
}

} // namespace kalua::cli
