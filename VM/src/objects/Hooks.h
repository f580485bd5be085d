// All that the lower layers of the VM need from the upper ones. Includes point down, so these are
// declared here, and each is defined by the layer that owns what it deals with.
#pragma once

#include "objects/Value.h"

#include <initializer_list>
#include <string_view>

namespace kalua::vm {

struct Global;
struct Proto;
enum class Transfer : uint8_t;

/// Is told of references, one at a time. An `Object*` is never null.
class Visitor {
public:
    virtual void operator()(Object* object) = 0;
    virtual void operator()(Value value) = 0;

protected:
    ~Visitor() = default;
};

// feedback/

/// Something that caches and native code may rely on has changed, or is about to.
void invalidateDependents(Global& global);
/// The same for a change to a watched table.
void invalidateWatchers(Global& global, Table* table);
/// What the sites of a function keep alive.
void visitSites(const Proto* proto, Visitor& visit);
/// Before any sweep: table sites take the sizes of their samples, and let go of them.
void learnFromSamples(Global& global);
/// After a major collection has marked: drops what sites and caches know of dead objects.
void forgetDeadFeedback(Global& global);

// execution/

/// Puts "chunk:line: " in front if the frame `level` calls down is a Luau function's.
[[noreturn]] void raiseError(lua_State* L, std::string_view message, int level = 0);
/// The same from several parts. Each destructor that an error must run costs as much as throwing
/// it.
[[noreturn]] void raiseError(lua_State* L, std::initializer_list<std::string_view> parts);
[[noreturn]] void raiseOutOfMemory(lua_State* L);
/// What the frames of a thread hold.
void visitStack(lua_State* thread, Visitor& visit);
/// The same for marking. With `isAgain`, it leaves out the frames that have not run since the last
/// time. Gives the bytes of stack that it went through.
size_t markStack(lua_State* thread, Visitor& mark, bool isAgain);

// interpreter/

/// Carries out `Transfer::Enter` or `Transfer::Interpret` for a Luau function, and runs until the
/// driver is needed.
Transfer interpret(lua_State* L, Transfer start);

// api/

/// A major collection starts, so what can be made again is let go.
void dropUpperCaches(Global& global);
/// What the parts that upper layers add to a state keep alive.
void visitUpperRoots(Global& global, Visitor& visit);

} // namespace kalua::vm
