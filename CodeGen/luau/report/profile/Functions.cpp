#include "report/profile/Functions.h"

#include "execution/Errors.h"
#include "instrument/SourceNames.h"

#include <cstring>

namespace kalua::jit {

namespace {

Profile::Function describeLive(const vm::Proto* proto) {
    return {vm::shortSource(proto->source->view()), proto->debugLevel != 0 ? proto->line : -1,
            vm::nameOf(proto)};
}

int lineOfLive(const vm::Proto* proto, int instruction) {
    if (proto->debugLevel == 0)
        return -1;
    return instruction >= 0 ? proto->notes[instruction].line : proto->line;
}

} // namespace

Functions::Functions(vm::Global& global) : observation_(global.observation) {
    for (const vm::Proto* proto = global.loaded; proto != nullptr; proto = proto->nextLoaded)
        if (proto->source != nullptr) // else its load ran out of memory
            add(proto);
}

void Functions::add(const vm::Proto* proto) noexcept try {
    const vm::Unsettling listing(observation_);
    byNumber_.emplace(proto->id, proto);
    live_.emplace(proto, false);
    byCode_.emplace(proto->code.data(), proto);
} catch (const std::bad_alloc&) {
    remove(proto);
}

void Functions::remove(const vm::Proto* proto) noexcept try {
    const vm::Unsettling listing(observation_);
    byNumber_.erase(proto->id);
    byCode_.erase(proto->code.data());
    const auto known = live_.extract(proto);
    if (known.empty() || !known.mapped())
        return;
    Dead dead{describeLive(proto), {}};
    for (int instruction = 0; instruction < std::ssize(proto->code); ++instruction)
        dead.lines.push_back(lineOfLive(proto, instruction));
    dead_.emplace(proto->id, std::move(dead));
} catch (const std::bad_alloc&) {
    // Its samples stay, without a name.
}

bool Functions::sample(const vm::Proto* proto) {
    const auto known = live_.find(proto);
    if (known != live_.end())
        known->second = true;
    return known != live_.end();
}

const vm::Proto* Functions::around(const void* address) const {
    const auto next = byCode_.upper_bound(address);
    const vm::Proto* proto = next != byCode_.begin() ? std::prev(next)->second : nullptr;
    return proto != nullptr && address < proto->code.data() + proto->code.size() ? proto : nullptr;
}

FunctionNumber Functions::numberOfC(const char* name) {
    constexpr size_t kMostProbes = 16;
    size_t index = reinterpret_cast<uintptr_t>(name);
    for (size_t probe = 0; name != nullptr && probe < kMostProbes; ++probe) {
        index = index % (cNames_.size() - 1) + 1;
        CName& known = cNames_[index];
        if (known.address == nullptr) {
            known.address = name;
            std::memcpy(known.text.data(), name, strnlen(name, known.text.size() - 1));
        }
        if (known.address == name &&
            std::strncmp(known.text.data(), name, known.text.size() - 1) == 0)
            return -1 - static_cast<FunctionNumber>(index);
    }
    return -1;
}

const vm::Proto* Functions::protoOf(FunctionNumber number) const {
    const auto known = byNumber_.find(number);
    return known != byNumber_.end() ? known->second : nullptr;
}

Profile::Function Functions::describe(FunctionNumber number) const {
    if (number < 0)
        return {"[C]", -1, number == -1 ? "(anonymous)" : cNames_[-1 - number].text.data()};
    if (const vm::Proto* proto = protoOf(number))
        return describeLive(proto);
    const auto dead = dead_.find(number);
    return dead != dead_.end() ? dead->second.function : Profile::Function{"", -1, "(unknown)"};
}

int Functions::lineOf(FunctionNumber number, int instruction) const {
    if (const vm::Proto* proto = protoOf(number))
        return lineOfLive(proto, instruction);
    const auto dead = dead_.find(number);
    if (dead == dead_.end())
        return -1;
    return instruction >= 0 ? dead->second.lines[instruction] : dead->second.function.line;
}

} // namespace kalua::jit
