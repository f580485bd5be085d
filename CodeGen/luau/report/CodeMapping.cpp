#include "report/CodeMapping.h"

#include "execution/Errors.h"
#include "instrument/SourceNames.h"
#include "report/BytecodeListing.h"

#include <map>

namespace kalua::jit {

namespace {

class SiteResolver {
public:
    SiteResolver(CodeMap& map, const NativeCode* code) : map_(map), code_(code) {}

    int functionOf(const vm::Proto* proto) {
        const auto [known, isNew] =
            functions_.try_emplace(proto, static_cast<int>(functions_.size()));
        if (isNew)
            map_.functions.push_back({vm::nameOf(proto), vm::shortSource(proto->source->view()),
                                      proto->line, bytecodeRows(proto)});
        return known->second;
    }

    CodeMap::Site siteAt(Position position) {
        // An inlined `pcall` has no bytecode, so its code is that of the call.
        while (position.proto->tier == vm::Tier::Host)
            position = code_->position(position.caller);
        const vm::Proto* proto = position.proto;
        const int instruction = position.instruction;
        return {.line = instruction >= 0 ? proto->notes[instruction].line : proto->line,
                .function = functionOf(proto),
                .instruction = instruction,
                .caller = position.caller >= 0 ? siteOfCall(position.caller) : -1};
    }

private:
    int siteOfCall(int32_t position) {
        if (const auto known = calls_.find(position); known != calls_.end())
            return known->second;
        map_.sites.push_back(siteAt(code_->position(position)));
        return calls_[position] = static_cast<int>(map_.sites.size()) - 1;
    }

    CodeMap& map_;
    const NativeCode* code_;
    std::map<const vm::Proto*, int> functions_;
    std::map<int32_t, int> calls_;
};

} // namespace

CodeMap takeCodeMap(Compiled& compiled) {
    CodeMap map = std::move(compiled.result.map);
    // A function that was refused has no code, and no sites either.
    const NativeCode* code = compiled.translation.code.get();
    SiteResolver resolver(map, code);
    resolver.functionOf(compiled.request.proto);
    const std::vector<backend::Origin>& origins = compiled.result.siteOrigins;
    for (size_t index = 0; index < origins.size(); ++index) {
        CodeMap::Site site = resolver.siteAt(code->positionOf(origins[index]));
        if (origins[index].id == 0)
            site.line = origins[index].reportedLine();
        map.sites[index] = site;
    }
    return map;
}

} // namespace kalua::jit
