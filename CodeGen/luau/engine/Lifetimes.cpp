// What native code keeps alive, and what keeps it alive.
#include "engine/CodeCache.h"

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
void CodeCache::adoptReferences(NativeCode& code) {
    for (std::vector<vm::Object*>* references : {&code.strongReferences, &code.weakReferences}) {
        std::ranges::sort(*references);
        references->erase(std::unique(references->begin(), references->end()), references->end());
        references->shrink_to_fit();
        for (vm::Object* object : *references)
            global_.collector.mark(object);
    }
}

void CodeCache::keep(const void* address) const {
    at(address).lastSeen = global_.collector.cycle;
}

void CodeCache::visitRoots(const void* address, const Value* base, const void* registers,
                           vm::Visitor& visit) const {
    const Stop& stop = stopAt(address);
    NativeCode& code = *stop.code;
    const backend::Safepoint& safepoint = stop.safepoint;
    code.lastSeen = global_.collector.cycle;
    for (const backend::ValueLocation& root : safepoint.roots) {
        if (!isReadable(root, registers))
            continue; // the frame never resumes
        const Value value{root.read(base, static_cast<const backend::SavedRegisters*>(registers))};
        if (root.type == backend::Type::Ref ? value.bits != 0 : value.isObject())
            visit(value.asObject());
    }
    if (const int32_t held = code.infoOf(safepoint.id).held; held >= 0)
        for (vm::Object* const* object = &code.heldConstants[held]; *object != nullptr; ++object)
            visit(*object);
}

void CodeCache::visitConstants(vm::Visitor& visit) const {
    for (const auto& [start, code] : installed_)
        for (vm::Object* object : code->strongReferences)
            visit(object);
    for (const NativeCode* code : expected_)
        for (vm::Object* object : code->strongReferences)
            visit(object);
}

void CodeCache::collect() {
    const vm::Collector& collector = global_.collector;
    const auto isDead = [&](const vm::Object* object) { return !collector.isMarked(object); };
    discardIf([&](const NativeCode& code) {
        return isDead(code.proto) || std::ranges::any_of(code.weakReferences, isDead);
    });
    for (const auto& [start, code] : installed_)
        code->isDiscarded |= code->isReplaced && code->lastSeen != collector.cycle;
    std::erase_if(
        watched_, [&](const auto& entry) { return isDead(entry.first); });
    std::erase_if(relying_, [](const NativeCode* code) { return code->isDiscarded; });

    for (auto entry = installed_.begin(); entry != installed_.end();) {
        const NativeCode* code = (entry++)->second;
        if (!code->isDiscarded || code->lastSeen == collector.cycle)
            continue;
        uninstall(*code);
        std::erase_if(dataOf(code->proto)->versions,
                      [&](const auto& version) { return version.get() == code; });
    }
}

void CodeCache::entombDeadReferences() {
    vm::Collector& collector = global_.collector;
    for (const auto& [start, code] : installed_) {
        if (!code->isDiscarded)
            continue;
        std::erase_if(code->weakReferences, [&](vm::Object* object) {
            if (!collector.isMarked(object) && isCompared(object))
                collector.entomb(object);
            return !collector.isMarked(object);
        });
    }
}

// A dead function has no code left by now, unless the state is closing.
void CodeCache::release(vm::Proto* proto) {
    const std::unique_ptr<FunctionData> data(dataOf(proto));
    std::erase_if(expected_,
                  [&](NativeCode* code) { return code->isDiscarded |= code->proto == proto; });
    for (const std::unique_ptr<NativeCode>& code : data->versions)
        uninstall(*code);
    if (!data->versions.empty())
        invalidate();
}

} // namespace kalua::jit
