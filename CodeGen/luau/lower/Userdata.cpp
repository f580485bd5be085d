#include "lower/Userdata.h"

#include "feedback/FieldCaches.h"
#include "lower/Calls.h"
#include "lower/Declared.h"
#include "lower/KnownTables.h"
#include "lower/Metamethods.h"
#include "objects/Types.h"

namespace kalua::jit {

using vm::Metamethod;

namespace {

/// The metatable of a userdata, as code can rely on it.
class HostType {
public:
    HostType(Graph& g, vm::Table* metatable) : g_(g), metatable_(metatable) {}

    /// Assumptions look along `__index`, where a metamethod is never looked for.
    [[nodiscard]] bool isUsable() const {
        return metatable_ != nullptr && g_.speculation.guessesFromFeedback() &&
               metatable_->metatable == nullptr && (metatable_->flags & vm::flag::kDetached) == 0;
    }

    [[nodiscard]] vm::Value handler(Metamethod method) const {
        return vm::metamethod(g_.global, metatable_, method);
    }

    /// Null unless it is a C function that `callHandler` can call.
    [[nodiscard]] vm::Closure* hostHandler(Metamethod method) const {
        const vm::Value value = handler(method);
        vm::Closure* closure = value.isFunction() ? value.asClosure() : nullptr;
        return closure != nullptr && closure->isHost() && closure->host().continuation == nullptr
                   ? closure
                   : nullptr;
    }

    /// Checks that `object` is of this type, and gives it.
    Ssa guard(const Operand& object) const {
        VmBuilder& ir = g_.ir;
        const Ssa userdata = guardPointer(g_, object, types::kUserdata);
        const Ssa actual =
            ir.load(Type::I64, userdata, offset::kUserdataMetatable, alias::kMetatable);
        g_.exits.guard(ir.equal(actual, ir.reference(metatable_)), Reason::Metatable);
        return userdata;
    }

    /// Checks that a metamethod is still what `handler` gives now.
    void guardHandler(Metamethod method) const {
        VmBuilder& ir = g_.ir;
        vm::String* name = g_.global.names.of(method);
        const vm::Value* place = vm::findName(metatable_, name);
        const bool isFrozen = place != nullptr && vm::hasFixedFields(metatable_);
        g_.exits.assume({.kind = isFrozen ? Assumption::Kind::Frozen : Assumption::Kind::Place,
                         .table = metatable_,
                         .name = name,
                         .place = place,
                         .value = isFrozen ? *place : vm::Value::nil()});
        if (place != nullptr && !isFrozen)
            g_.exits.guard(ir.equal(ir.load(Type::Tagged, ir.address(place), 0, alias::field(name)),
                                    ir.tagged(*place)),
                           Reason::Constant);
    }

    /// The member of a declared type, or nil. For one that it gives, it checks the tag.
    vm::Value guardMember(Ssa userdata, vm::String* name) const {
        const std::vector<vm::DeclaredType>& types = vm::declarationsOf(g_.global).types;
        const auto type = std::ranges::find(types, metatable_, &vm::DeclaredType::metatable);
        if (type == types.end() || g_.frame.top->depth >= kMaxInlineDepth)
            return vm::Value::nil();
        const vm::Value member = vm::rawGetField(g_.global, type->members, name);
        if (!member.isNil()) {
            guardTag(g_, userdata, static_cast<uint8_t>(type - types.begin()));
            guardRoomForHandler(g_);
        }
        return member;
    }

private:
    Graph& g_;
    vm::Table* metatable_;
};

HostType typeAt(Graph& g, const Operand& object, const vm::FieldSite& site) {
    return {g, metOnlyOtherTypes(site) && object.mayBe(types::kUserdata) ? site.hostType : nullptr};
}

} // namespace

std::optional<Operand> loadFromUserdata(Graph& g, const Operand& object, const vm::FieldSite& site,
                                        bool isMethod) {
    VmBuilder& ir = g.ir;
    const HostType type = typeAt(g, object, site);
    if (!type.isUsable())
        return std::nullopt;
    const Ssa userdata = type.guard(object);
    if (isMethod) {
        type.guardHandler(Metamethod::Namecall);
        if (const vm::Value handler = type.handler(Metamethod::Namecall); !handler.isNil()) {
            ir.store(ir.context(), offset::kNamecall, alias::kHelperSlots, ir.reference(site.name));
            return Operand::constant(handler);
        }
    }
    type.guardHandler(Metamethod::Index);
    if (const vm::Value methods = type.handler(Metamethod::Index); methods.isTable())
        return loadFromKnown(g, methods.asTable(), site.name);
    vm::Closure* handler = type.hostHandler(Metamethod::Index);
    if (handler != nullptr && handler->host().function == vm::readMember) {
        const vm::Value member = type.guardMember(userdata, site.name);
        if (member.isFunction())
            return Operand::constant(member);
        if (!member.isNil())
            return loadDeclaredField(g, userdata, vm::DeclaredField::unpack(member));
    }
    // A method that turns out to be missing has an error of its own.
    if (handler == nullptr || isMethod)
        return std::nullopt;
    return Operand::boxed(callHandler(g, handler,
                                      std::array{Operand::pointer(userdata, types::kUserdata),
                                                 Operand::constant(vm::Value::of(site.name))}));
}

bool storeInUserdata(Graph& g, const Operand& object, const vm::FieldSite& site,
                     const Operand& value) {
    const HostType type = typeAt(g, object, site);
    vm::Closure* handler = type.isUsable() ? type.hostHandler(Metamethod::NewIndex) : nullptr;
    if (handler == nullptr)
        return false;
    const Ssa userdata = type.guard(object);
    type.guardHandler(Metamethod::NewIndex);
    const vm::Value member = handler->host().function == vm::writeMember
                                 ? type.guardMember(userdata, site.name)
                                 : vm::Value::nil();
    if (member.isNumber() && !vm::DeclaredField::unpack(member).isReadOnly) {
        storeDeclaredField(g, userdata, vm::DeclaredField::unpack(member), value);
        return true;
    }
    callHandler(g, handler,
                std::array{Operand::pointer(userdata, types::kUserdata),
                           Operand::constant(vm::Value::of(site.name)), value});
    return true;
}

std::optional<Operand> applyHostOperator(Graph& g, Metamethod method, const Operand& a,
                                         const Operand& b) {
    FrameState& frame = g.frame;
    const vm::OperatorSite& met = cachesOf(g.global).operatorSiteOf(frame.proto(), frame.pc());
    const Operand& owner = met.isOnRight ? b : a;
    const bool isCurrent = met.protoId == frame.proto()->id && met.instruction == frame.pc();
    const HostType type(g, isCurrent && owner.mayBe(types::kUserdata) ? met.hostType : nullptr);
    vm::Closure* handler = type.isUsable() ? type.hostHandler(method) : nullptr;
    if (handler == nullptr)
        return std::nullopt;
    std::array operands{a, b};
    operands[met.isOnRight ? 1 : 0] = Operand::pointer(type.guard(owner), types::kUserdata);
    type.guardHandler(method);
    if (met.isOnRight)
        guardPlainNumber(g, a);
    if (handler->declared() != 0) {
        const auto& function = vm::declarationsOf(g.global).function(handler->declared());
        if (canCallDirectly(g, function, operands.size())) {
            guardRoomForHandler(g);
            const Operand result =
                callDirectly(g, function, g.ir.reference(handler), operands, CallKind::Metamethod);
            return result.form != Form::None ? result : Operand::nil();
        }
    }
    return Operand::boxed(callHandler(g, handler, operands));
}

} // namespace kalua::jit
