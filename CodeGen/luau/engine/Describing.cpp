#include "engine/Describing.h"

#include "code/FunctionData.h"
#include "execution/Errors.h"

#include <map>

namespace kalua::jit {

namespace {

using backend::Description;

std::string nameOf(const vm::Proto* proto) {
    if (proto->name != nullptr)
        return std::string(proto->name->view());
    return proto->isMain ? "(main chunk)" : "(anonymous)";
}

/// A path stays whole, so that a tool can open it.
std::string fileOf(const vm::Proto* proto) {
    const std::string_view chunk = proto->source->view();
    return chunk.starts_with('@') ? std::string(chunk.substr(1)) : vm::shortSource(chunk);
}

class Describer {
public:
    Describer(const NativeCode& code, Description& out) : code_(code), out_(out) {}

    Description::Place placeOf(const Position& at) {
        // An inlined `pcall` has no source, and counts as its caller.
        if (at.proto->tier == vm::Tier::Host)
            return placeOf(code_.position(at.caller));
        const uint32_t call = at.depth == 0 ? Description::kNotInlined : callOf(at);
        const auto [file, isNew] = files_.try_emplace(at.proto->source, out_.files.size());
        if (isNew)
            out_.files.push_back(fileOf(at.proto));
        const int line = at.instruction < 0 ? at.proto->line : at.proto->notes[at.instruction].line;
        return {file->second, static_cast<uint32_t>(line), call};
    }

private:
    uint32_t callOf(const Position& at) {
        const Description::Place site = placeOf(code_.position(at.caller));
        const auto [call, isNew] = calls_.try_emplace({site, at.proto}, out_.calls.size());
        if (isNew)
            out_.calls.push_back({nameOf(at.proto), site});
        return call->second;
    }

    const NativeCode& code_;
    Description& out_;
    std::map<const vm::String*, uint32_t> files_;
    std::map<std::pair<Description::Place, const vm::Proto*>, uint32_t> calls_;
};

} // namespace

Description describeCode(const NativeCode& code, backend::Frames frames) {
    Description description{dataOf(code.proto)->id, nameOf(code.proto), std::move(frames)};
    if (code.proto->debugLevel == 0)
        return description;
    Describer describer(code, description);
    description.addRow(0, describer.placeOf(code.positionOf({})));
    for (const backend::Stretch& stretch : code.stretches)
        description.addRow(stretch.offset, describer.placeOf(code.positionOf(stretch.origin)));
    return description;
}

} // namespace kalua::jit
