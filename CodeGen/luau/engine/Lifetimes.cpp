// What native code keeps alive, and what keeps it alive.
//
// Code names closures, tables and functions weakly, or a listener that it once inlined would never
// die. A major collection discards the code whose objects have died, and frees discarded code that
// no frame is in. A frame that is in it runs on: its next assumption fails, and so does any guard
// that compares with a dead object, whose cell is kept empty so that nothing else gets the address.
#include "engine/Engine.h"

#include <algorithm>

namespace kalua::jit {

using vm::Value;

namespace {

/// Whether a guard may compare an address with that of this object, or of the one that it was.
bool isCompared(const vm::Object* object) {
    using enum vm::Kind;
    return object->kind == Closure || object->kind == Table || object->kind == Proto ||
           object->kind == Storage;
}

} // namespace

// All are made old, since only a major collection looks at code.
void Engine::adoptReferences(NativeCode& code) {
    for (std::vector<vm::Object*>* references : {&code.strongReferences, &code.weakReferences}) {
        std::ranges::sort(*references);
        references->erase(std::unique(references->begin(), references->end()), references->end());
        references->shrink_to_fit();
        for (vm::Object* object : *references)
            global.collector.mark(object);
    }
}

void Engine::keepCode(const void* address) const {
    codeAt(address).lastSeen = global.collector.cycle;
}

void Engine::visitRoots(const void* address, const Value* base, const void* registers,
                        void* context, void (*visit)(void*, vm::Object*)) const {
    keepCode(address);
    const NativeCode& code = codeAt(address);
    const backend::Safepoint safepoint = code.safepointAt(address);
    for (const backend::ValueLocation& root : safepoint.roots) {
        if (!isReadable(root, registers))
            continue; // the frame never resumes
        const Value value{root.read(base, static_cast<const backend::SavedRegisters*>(registers))};
        if (root.type == backend::Type::Ref ? value.bits != 0 : value.isObject())
            visit(context, value.asObject());
    }
    if (const int32_t held = code.site(safepoint.id).held; held >= 0)
        for (vm::Object* const* object = &code.heldConstants[held]; *object != nullptr; ++object)
            visit(context, *object);
}

void Engine::visitConstants(void* context, void (*visit)(void*, vm::Object*)) const {
    for (const auto& [start, code] : installed)
        for (vm::Object* object : code->strongReferences)
            visit(context, object);
}

void Engine::collectCode() {
    const vm::Collector& collector = global.collector;
    const auto isDead = [&](const vm::Object* object) { return !collector.isMarked(object); };
    for (const auto& [start, code] : installed)
        if (isDead(code->proto) || std::ranges::any_of(code->weakReferences, isDead))
            discard(*code);
    std::erase_if(trusting, [](const NativeCode* code) { return code->isDiscarded; });

    for (auto entry = installed.begin(); entry != installed.end();) {
        const NativeCode* code = (entry++)->second;
        if (!code->isDiscarded || code->lastSeen == collector.cycle)
            continue;
        uninstall(*code);
        std::erase_if(dataOf(code->proto)->versions,
                      [&](const auto& version) { return version.get() == code; });
    }
}

void Engine::entombDeadReferences() {
    vm::Collector& collector = global.collector;
    for (const auto& [start, code] : installed) {
        if (!code->isDiscarded)
            continue;
        std::erase_if(code->weakReferences, [&](vm::Object* object) {
            if (!collector.isMarked(object) && isCompared(object))
                collector.entomb(object);
            return !collector.isMarked(object);
        });
    }
}

void Engine::uninstall(const NativeCode& code) {
    installed.erase(code.installed.start());
    lastFound = nullptr;
}

// A dead function has no code left by now, unless the state is closing.
void Engine::release(vm::Proto* proto) {
    const std::unique_ptr<FunctionData> data(dataOf(proto));
    for (const std::unique_ptr<NativeCode>& code : data->versions)
        uninstall(*code);
    if (!data->versions.empty())
        doubtAssumptions();
}

} // namespace kalua::jit
