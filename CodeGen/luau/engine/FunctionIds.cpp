#include "engine/FunctionIds.h"

#include "execution/Errors.h"

#include <map>
#include <stdexcept>

namespace kalua::jit {

namespace {

void visitInside(vm::Proto* proto, const std::string& id,
                 const std::function<void(vm::Proto*, const std::string&)>& visit) {
    visit(proto, id);
    std::map<std::string_view, int> namesakes;
    for (vm::Proto* child : proto->children) {
        const std::string_view name = child->name != nullptr ? child->name->view() : "";
        const int place = ++namesakes[name];
        std::string step(name);
        if (name.empty() || place > 1)
            step += "#" + std::to_string(place);
        visitInside(child, std::string(id).append("/").append(step), visit);
    }
}

} // namespace

void forEachFunction(vm::Proto* outermost,
                     const std::function<void(vm::Proto*, const std::string&)>& visit) {
    visitInside(outermost, vm::shortSource(outermost->source->view()), visit);
}

vm::Proto* protoAt(lua_State* L, int index) {
    if (lua_isLfunction(L, index) == 0)
        throw std::invalid_argument("the value is not a Luau function");
    return static_cast<const vm::Closure*>(lua_topointer(L, index))->proto;
}

} // namespace kalua::jit
