// `ir::Builder`: calls, exits and terminators.
#include "api/BuilderState.h"
#include "api/Switches.h"

namespace kalua::ir {
namespace {

using backend::Op;

std::vector<Value> appendCall(backend::Builder& builder, const backend::Declaration& callee,
                              backend::Value target, std::span<const backend::Value> arguments,
                              AliasSet writes) {
    const backend::Type first = callee.results.empty() ? backend::Type::Void : callee.results[0];
    const backend::Value call = callee.convention == backend::Convention::C
                                    ? builder.callC(first, target, arguments, writes)
                                    : builder.callInternal(first, target, arguments, writes);
    std::vector<Value> results(callee.results.size());
    for (size_t index = 0; index < results.size(); ++index)
        results[index] = {index == 0 ? call : builder.result(callee.results[index])};
    return results;
}

bool fit(const backend::Builder& builder, std::span<const backend::Value> arguments,
         const backend::Declaration& callee) {
    return std::ranges::equal(
        arguments, callee.parameters, {},
        [&](backend::Value value) { return builder.typeOf(value); });
}

} // namespace

Value Builder::call(Type result, Value target, const std::vector<Value>& arguments) {
    State& s = state().begin(Op::CallC);
    return {s.builder.callC(toInternal(result), s[target], s[arguments])};
}

Value Builder::callPure(Type result, Value target, const std::vector<Value>& arguments) {
    State& s = state().begin(Op::CallC);
    return {s.builder.callPure(toInternal(result), s[target], s[arguments])};
}

std::vector<Value> Builder::callDirect(Symbol function, const std::vector<Value>& arguments,
                                       AliasSet writes) {
    State& s = state().begin(Op::Call);
    const backend::Declaration& callee = s[function];
    return appendCall(s.builder, callee, s.builder.symbol(function.id), s[arguments], writes);
}

std::vector<Value> Builder::callIndirect(const Signature& signature, Value target,
                                         const std::vector<Value>& arguments, AliasSet writes) {
    State& s = state().begin(Op::Call);
    const backend::Declaration callee = toDeclaration({}, signature);
    const std::span<const backend::Value> given = s[arguments];
    s.require(fit(s.builder, given, callee), "the arguments are not the signature's parameters");
    return appendCall(s.builder, callee, s[target], given, writes);
}

void Builder::trapUnless(Value condition, uint32_t id) {
    State& s = state().begin(Op::Guard);
    s.builder.trapUnless(s[condition], id);
}

void Builder::checkStack(Value limit, uint32_t id) {
    State& s = state().begin(Op::Guard).about("checkStack");
    s.builder.trapUnless(
        s.builder.compare(backend::Condition::AboveEqual, s.builder.stack(), s[limit]), id);
}

void Builder::guard(Value condition, uint32_t id, const std::vector<Value>& values) {
    State& s = state().begin(Op::Guard);
    s.builder.guard(s[condition], id, s.builder.state(s[values]));
}

void Builder::jump(Block target) {
    State& s = state().begin(Op::Jump);
    s.builder.jump(s.target(target));
}

void Builder::branch(Value condition, Block ifTrue, Block ifFalse) {
    State& s = state().begin(Op::Branch);
    s.builder.branch(s[condition], s.target(ifTrue), s.target(ifFalse));
}

void Builder::branchTable(Value index, const std::vector<Block>& targets, Block otherwise) {
    State& s = state().begin(Op::Switch);
    s.require(s.builder.typeOf(s[index]) == backend::Type::I32, "the index must be an I32");
    s.require(targets.size() <= INT32_MAX, "there are too many targets");
    std::vector<backend::Case> cases(targets.size());
    for (uint32_t value = 0; value < cases.size(); ++value)
        cases[value] = {value, s.target(targets[value])};
    backend::buildSwitch(s.builder, s[index], cases, s.target(otherwise));
}

void Builder::switchOn(Value value, const std::vector<Case>& cases, Block otherwise) {
    State& s = state().begin(Op::Switch);
    s.require(s.builder.typeOf(s[value]) == backend::Type::I32, "the value must be an I32");
    std::vector<backend::Case> sorted(cases.size());
    std::ranges::transform(cases, sorted.begin(), [&](const Case& one) {
        return backend::Case{static_cast<uint32_t>(one.value), s.target(one.target)};
    });
    std::ranges::sort(sorted, {}, &backend::Case::value);
    s.require(std::ranges::adjacent_find(sorted, {}, &backend::Case::value) == sorted.end(),
              "two cases have the same value");
    backend::buildSwitch(s.builder, s[value], sorted, s.target(otherwise));
}

void Builder::ret() {
    state().begin(Op::Return).builder.ret();
}

void Builder::ret(Value value) {
    State& s = state().begin(Op::Return);
    s.builder.ret(s[value]);
}

void Builder::retAll(const std::vector<Value>& values) {
    State& s = state().begin(Op::Return);
    s.builder.retAll(s[values]);
}

void Builder::tailCallDirect(Symbol function, const std::vector<Value>& arguments) {
    State& s = state().begin(Op::TailCall);
    static_cast<void>(s[function]);
    s.builder.tailCall(s.builder.symbol(function.id), s[arguments]);
}

void Builder::tailCallIndirect(const Signature& signature, Value target,
                               const std::vector<Value>& arguments) {
    State& s = state().begin(Op::TailCall);
    const backend::Declaration callee = toDeclaration({}, signature);
    const std::span<const backend::Value> given = s[arguments];
    s.require(fit(s.builder, given, callee), "the arguments are not the signature's parameters");
    s.require(callee.convention == backend::Convention::Internal &&
                  callee.results == s.function->results(),
              "the callee must be internal, with this function's results");
    s.builder.tailCall(s[target], given);
}

void Builder::unreachable() {
    trap(0);
}

void Builder::trap(uint32_t id) {
    state().begin(Op::Unreachable).builder.unreachable(id);
}

} // namespace kalua::ir
