// Upstream makes a table first and then stores into it. Kalua makes it last, from values in
// registers, so that it has its shape at once and native code may never have to make it at all.
#include "upstream/Gaps.h"
#include "upstream/Steps.h"

namespace kalua::vm::upstream {
namespace {

/// The registers that the records around an instruction may take for their values.
constexpr int kMostWaiting = 128;
/// How far after one store into a table another is looked for, to predict its size.
constexpr int kLongestPause = 64;

class Joiner {
public:
    explicit Joiner(Body& body)
        : body_(body), code_(body.code), inScope_(bytecode::findLocalsInScope(body)),
          live_(bytecode::findLive(body, body.effects(), inScope_)), arrivals_(code_) {}

    void run() {
        std::vector<Gap> gaps;
        std::vector<Gap> around;
        int waiting = 0;
        for (int at = 0; at < std::ssize(code_); ++at) {
            for (; !around.empty() && around.back().last < at; around.pop_back())
                waiting -= around.back().size;
            if (code_[at].op != Opcode::NewRecord)
                continue;
            const auto keys = static_cast<int>(body_.tableTemplates[code_[at].d].keys.size());
            if (keys == 0) {
                predictSizes(at);
                joinArray(at);
            } else if (const auto last =
                           waiting + keys <= kMostWaiting ? findStores(at) : std::nullopt) {
                gaps.push_back({at, *last, code_[at].a, keys});
                around.push_back(gaps.back());
                waiting += keys;
            }
        }
        const int scratch = body_.newScratch();
        Gaps renumbering(body_, std::move(gaps));
        renumbering.rewrite([&](bytecode::CodeWriter& writer, int at, Instruction now) {
            replace(writer, at, now, renumbering.placeOf(scratch));
        });
    }

private:
    struct Record {
        int site;
        int last;
        std::vector<bool> isStored;
    };

    enum class Use : uint8_t { None, Stores, Reads, Ends };

    [[nodiscard]] Use useAt(int at, int table) const {
        const Instruction now = code_[at];
        if (infoOf(now.op).method == Metamethod::NewIndex && infoOf(now.op).indexesRegister() &&
            now.b == table && now.a != table)
            return Use::Stores;
        const bytecode::Effects effects = body_.effectsAt(at);
        if (effects.writes.has(table) ||
            (effects.destroysFrom <= table && table < effects.destroysTo))
            return Use::Ends;
        return effects.reads.has(table) ? Use::Reads : Use::None;
    }

    /// Upstream's size of the hash part does not tell names from other keys.
    void predictSizes(int start) {
        std::set<int32_t> names;
        uint32_t others = 0;
        for (int at = start + 1, last = start; at < std::ssize(code_) && at - last < kLongestPause;
             ++at) {
            const Use use = useAt(at, code_[start].a);
            if (use == Use::Ends)
                break;
            if (use != Use::None)
                last = at;
            if (use == Use::Stores && code_[at].op == Opcode::SetField)
                names.insert(code_[at].d);
            else if (use == Use::Stores)
                ++others;
        }
        bytecode::TableTemplate& table = body_.tableTemplates[code_[start].d];
        const uint32_t hashed = table.nominalPairs;
        const auto named = static_cast<uint32_t>(names.size());
        table.expectedPairs = hashed > named ? std::min(others, hashed - named) : 0;
        table.expectedFields = named + others != 0
                                   ? named
                                   : std::min<uint32_t>(hashed, bytecode::TableTemplate::kMaxKeys);
        table.nominalPairs = table.expectedPairs != 0 ? hashed : 0;
    }

    void joinArray(int start) {
        const Instruction made = code_[start];
        if (body_.tableTemplates[made.d].expectedItems == 0)
            return;
        int at = start + 1;
        while (at + 1 < std::ssize(code_) && live_[at].has(made.a) &&
               useAt(at, made.a) == Use::None)
            ++at;
        const Instruction list = code_[at];
        if (list.op != Opcode::SetList || list.a != made.a || list.b <= made.a || list.d != 1 ||
            list.c > body_.tableTemplates[made.d].expectedItems || list.c == kMultiple ||
            inScope_[at].has(made.a) || !arrivals_.isSealed(start, at))
            return;
        code_[start] = kNothing;
        code_[at] = makeInstruction(Opcode::NewArray, list.a, list.b, list.c, made.d);
    }

    /// Gives the last of the stores that fill a template, if the table can be made there.
    std::optional<int> findStores(int start) {
        const Instruction made = code_[start];
        const std::vector<uint32_t>& keys = body_.tableTemplates[made.d].keys;
        const auto& presets = body_.presets[made.d];
        std::vector<bool> isStored(keys.size());
        std::map<int, int> slots;
        auto missing = std::count(presets.begin(), presets.end(), std::nullopt);
        int last = start;
        for (int at = start + 1; missing > 0; ++at) {
            const Use use = at + 1 < std::ssize(code_) ? useAt(at, made.a) : Use::Ends;
            if (use == Use::None)
                continue;
            const auto slot =
                std::ranges::find(keys, static_cast<uint32_t>(code_[at].d)) - keys.begin();
            if (use != Use::Stores || code_[at].op != Opcode::SetField ||
                slot == std::ssize(keys) || !arrivals_.isSealed(last, at))
                return std::nullopt;
            missing -= presets[slot] || isStored[slot] ? 0 : 1;
            isStored[slot] = true;
            slots[last = at] = static_cast<int>(slot);
        }
        if (std::max(live_[start + 1].highest(), live_[last + 1].highest()) > made.a ||
            inScope_[last].has(made.a))
            return std::nullopt;
        slots_.merge(slots);
        records_[start] = {made.d, last, std::move(isStored)};
        return last;
    }

    void replace(bytecode::CodeWriter& writer, int at, Instruction now, int scratch) {
        const bool isTemplate =
            now.op == Opcode::NewRecord && !body_.tableTemplates[now.d].keys.empty();
        if (const auto record = records_.find(at); record != records_.end()) {
            unfinished_.emplace_back(now.a, &record->second);
        } else if (const auto slot = slots_.find(at); slot != slots_.end()) {
            writer.emit(makeInstruction(Opcode::Move, now.b + 1 + slot->second, now.a));
        } else {
            writer.emitResult(now);
            if (isTemplate)
                storePresets(writer, now, scratch);
        }
        if (!unfinished_.empty() && unfinished_.back().second->last == at) {
            finish(writer, unfinished_.back().first, *unfinished_.back().second);
            unfinished_.pop_back();
        }
    }

    void finish(bytecode::CodeWriter& writer, int table, const Record& record) {
        const auto& presets = body_.presets[record.site];
        for (int slot = 0; slot < std::ssize(presets); ++slot)
            if (const std::optional<uint32_t> preset = presets[slot];
                preset && !record.isStored[slot])
                writer.emit(body_.load(table + 1 + slot, *preset));
        writer.emit(makeInstruction(Opcode::NewRecord, table, table + 1,
                                    static_cast<int>(presets.size()), record.site));
    }

    /// For a template that could not be joined: the table starts empty.
    void storePresets(bytecode::CodeWriter& writer, Instruction made, int scratch) {
        const std::vector<uint32_t> keys = std::exchange(body_.tableTemplates[made.d].keys, {});
        for (size_t slot = 0; slot < keys.size(); ++slot) {
            if (const std::optional<uint32_t> preset = body_.presets[made.d][slot]) {
                writer.emit(body_.load(scratch, *preset));
                writer.emit(makeInstruction(Opcode::SetField, scratch, made.a, 0, keys[slot]));
            }
        }
    }

    Body& body_;
    std::vector<Instruction>& code_;
    RegisterSets inScope_;
    RegisterSets live_;
    Arrivals arrivals_;
    std::map<int, Record> records_; ///< by their first instructions
    std::map<int, int> slots_;      ///< the key that each of their stores gives a value
    std::vector<std::pair<int, const Record*>> unfinished_; ///< with the table's register
};

} // namespace

void joinConstructors(Body& body) {
    if (body.tableTemplates.empty())
        return;
    Joiner(body).run();
    body.fitFrame();
}

} // namespace kalua::vm::upstream
