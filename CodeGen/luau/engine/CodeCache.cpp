#include "engine/CodeCache.h"

#include <bit>
#include <cassert>
#include <utility>

namespace kalua::jit {

namespace {

/// More than a table does by growing.
constexpr uint32_t kMostInvalidations = 100;

} // namespace

void CodeCache::expect(NativeCode& code) {
    adoptReferences(code);
    expected_.push_back(&code);
}

NativeCode& CodeCache::add(std::unique_ptr<NativeCode> version) {
    auto& versions = dataOf(version->proto)->versions;
    // Once the code is listed, lack of memory may only discard it.
    versions.reserve(versions.size() + 1);
    relying_.reserve(std::bit_ceil(installed_.size() + 1));
    {
        const vm::Unsettling listing(global_.observation);
        installed_.emplace(version->installed.start(), version.get());
    }
    NativeCode& code = *versions.emplace_back(std::move(version));
    // What was assumed may have changed since, even by translating.
    code.isValid = false;
    try {
        revalidate(code);
    } catch (const std::bad_alloc&) {
        discard(code);
    }
    return code;
}

NativeCode& CodeCache::at(const void* address) const {
    const auto* place = static_cast<const uint8_t*>(address);
    // A return address may be just past the end, but is never the start.
    if (lastFound_ == nullptr || place <= lastFound_->installed.start() ||
        place > lastFound_->installed.start() + lastFound_->installed.size())
        lastFound_ = std::prev(installed_.lower_bound(place))->second;
    assert(place <= lastFound_->installed.start() + lastFound_->installed.size());
    return *lastFound_;
}

const NativeCode* CodeCache::find(const void* address) const {
    const auto* place = static_cast<const uint8_t*>(address);
    const auto next = installed_.upper_bound(place);
    const NativeCode* code = next != installed_.begin() ? std::prev(next)->second : nullptr;
    return code != nullptr && place < code->installed.start() + code->installed.size() ? code
                                                                                       : nullptr;
}

void CodeCache::uninstall(const NativeCode& code) {
    const vm::Unsettling listing(global_.observation);
    installed_.erase(code.installed.start());
    lastFound_ = nullptr;
    for (Stop& stop : stops_)
        stop.address = nullptr;
}

const CodeCache::Stop& CodeCache::decodeStop(const void* address, Stop& stop) const {
    NativeCode& code = at(address);
    stop = {address, &code, code.safepointAt(address)};
    const int32_t innermost = code.infoOf(stop.safepoint.id).position;
    if (innermost < 0)
        return stop;
    vm::NativePosition& position = stop.position;
    position.calleeOffset =
        static_cast<int32_t>(stop.safepoint.calleeFrameOffset / sizeof(vm::Value));
    position.inlineDepth = code.position(innermost).depth;
    for (int32_t number = innermost; number >= 0; number = code.position(number).caller) {
        const Position at = code.position(number);
        position.calls.at(at.depth) = {at.shownClosure, at.instruction, at.isMetamethod};
    }
    auto location = stop.safepoint.state.begin();
    for (int depth = 1; depth <= position.inlineDepth; ++depth, ++location)
        position.calls[depth].mayHaveClosure =
            (*location).kind != backend::ValueLocation::Kind::Constant || (*location).payload != 0;
    return stop;
}

void CodeCache::discard(NativeCode& code) {
    code.isValid = false;
    if (std::exchange(code.isDiscarded, true))
        return;
    if (code.installed)
        vm::noteChange(global_);
    if (!code.isReplaced)
        onDiscard_(code);
}

void CodeCache::discardIf(const std::function<bool(const NativeCode&)>& isUnfit) {
    for (const auto& [start, code] : installed_)
        if (isUnfit(*code))
            discard(*code);
    std::erase_if(expected_, [&](NativeCode* code) {
        if (isUnfit(*code))
            discard(*code);
        return code->isDiscarded;
    });
}

void CodeCache::invalidate() {
    for (NativeCode* code : relying_)
        code->isValid = false;
    relying_.clear();
    const uint16_t inUse = global_.shapes.metamethodsInUse();
    if (std::exchange(metamethodsSeen_, inUse) != inUse)
        discardIf([&](const NativeCode& code) { return (code.fatalMetamethods & inUse) != 0; });
}

void CodeCache::invalidateWatching(vm::Table* table) {
    const auto found = watched_.find(table);
    if (found == watched_.end() || relying_.empty())
        return;
    // A new name leaves the table watched. Code that outlives any other change would go on paying
    // an exit for each.
    if ((table->flags & vm::flag::kWatched) == 0 && ++found->second >= kMostInvalidations)
        table->flags |= vm::flag::kDetached;
    invalidate();
}

void CodeCache::revalidate(NativeCode& code) {
    if (code.isDiscarded || code.isValid)
        return;
    bool holds = (code.fatalMetamethods & global_.shapes.metamethodsInUse()) == 0;
    for (const Assumption& assumption : code.assumptions) {
        if (assumption.watchAndCheck(global_)) {
            assumption.forEachWatched([&](const vm::Table* table) { watched_.try_emplace(table); });
            continue;
        }
        holds = false;
        if (assumption.canFailAgain())
            noteFailure(assumption.wantedBy, assumption.instruction);
    }
    if (!holds)
        return discard(code);
    if (!code.assumptions.empty())
        relying_.push_back(&code);
    code.isValid = true;
}

void CodeCache::revalidateEarly(const void* address) {
    if (relying_.empty())
        revalidate(at(address));
}

} // namespace kalua::jit
