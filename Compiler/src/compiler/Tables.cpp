#include "compiler/Tables.h"

#include "compiler/Calls.h"
#include "compiler/Coverage.h"
#include "compiler/Expressions.h"
#include "compiler/Places.h"

#include <algorithm>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

constexpr int kLongestRun = 32;
/// The longest `for i = 1, N` that is taken to fill a table which it stores into.
constexpr double kLongestFill = 16;

bool endsOpen(ChunkContext& context, const Table& table) {
    return !table.entries.empty() && !table.entries.back().key &&
           context.folder.isOpen(*table.entries.back().value);
}

bytecode::TableTemplate predictSizes(ChunkContext& context, const Table& table) {
    bytecode::TableTemplate site;
    std::unordered_set<std::string_view> names;
    // Tells whether the key is a name, or the next index of the array.
    const auto count = [&](const Expression& key) {
        if (const auto* name = context.folder.constantAs<std::string_view>(key)) {
            names.insert(*name);
            return true;
        }
        const auto* number = context.folder.constantAs<double>(key);
        const bool isNext = number && *number == site.expectedItems + 1;
        site.expectedItems += isNext ? 1 : 0;
        return isNext;
    };

    for (const Table::Entry& entry : table.entries)
        site.expectedItems += entry.key ? 0 : 1;
    if (endsOpen(context, table) && table.entries.back().value->kind == ExpressionKind::Vararg)
        --site.expectedItems;
    const uint32_t listed = site.expectedItems;
    uint32_t keyed = 0;
    for (const Table::Entry& entry : table.entries) {
        keyed += entry.key ? 1 : 0;
        site.expectedPairs += entry.key && !count(*entry.key) ? 1 : 0;
    }
    site.nominalItems = listed == 0 && site.expectedPairs == 0 ? site.expectedItems : listed;
    site.nominalPairs = site.expectedPairs != 0 ? keyed : 0;

    if (const auto owner = context.tableOwners.find(&table); owner != context.tableOwners.end()) {
        for (const Expression* key : context.variables[owner->second->id].storedKeys) {
            const auto* index = key->tryAs<Local>();
            const Expression* limit = index ? index->variable->countsTo : nullptr;
            const auto* last = limit && limit->tryAs<Literal>()
                                   ? context.folder.constantAs<double>(*limit)
                                   : nullptr;
            if (last && *last >= 1 && *last <= kLongestFill && site.expectedItems == 0)
                site.expectedItems = static_cast<uint32_t>(*last);
            count(*key);
        }
        if (table.entries.empty())
            site.nominalItems = site.expectedItems;
    }
    // A large array has no spare capacity.
    if (site.expectedItems > bytecode::TableTemplate::kMaxSmallItems)
        site.expectedItems = site.nominalItems;
    site.expectedFields = static_cast<uint32_t>(names.size());
    return site;
}

/// Runs share a quarter of the registers, and leave most of it to the constructors in them. The
/// rest is what the most deeply nested calls may need.
size_t longestRun(RegisterStack& registers) {
    return std::clamp((kMaxRegisters / 4 - registers.top()) / 6, 1, kLongestRun);
}

/// Gives the number of entries pushed, and records their names in the site.
size_t pushLeadingRun(FunctionState& state, const Table& table, size_t site) {
    const size_t limit = std::min(table.entries.size() - (endsOpen(state.context, table) ? 1 : 0),
                                  longestRun(state.registers));
    size_t done = 0;
    for (; done < limit; ++done) {
        const auto& [key, value, isNamed] = table.entries[done];
        if (!key != !table.entries[0].key)
            break;
        if (key) {
            const auto* name = state.folder.constantAs<std::string_view>(*key);
            std::vector<uint32_t>& keys = state.code.function.tableTemplates[site].keys;
            if (!name || std::ranges::count(keys, state.code.constant(*name)) > 0)
                break;
            keys.push_back(state.code.constant(*name));
            countExpression(state, *key);
        }
        compileInto(state, *value, state.registers.reserve(1));
    }
    return done;
}

void fillTable(FunctionState& state, const Table& table, size_t done, int reg, size_t items) {
    RegisterStack& registers = state.registers;
    const int first = registers.top();
    const size_t limit = longestRun(registers);
    const auto flush = [&](int count) {
        if (count > 0)
            state.code.emit(Opcode::SetList, reg, first, count, static_cast<int64_t>(items + 1));
        items += count;
        registers.freeFrom(first);
    };

    for (const Table::Entry& entry : table.entries.subspan(done)) {
        if (entry.key || static_cast<size_t>(registers.top() - first) == limit)
            flush(registers.top() - first);
        if (entry.key) {
            const Place place = placeIn(state, {reg}, *entry.key, kNone);
            store(state, place, compileAnywhere(state, *entry.value));
            registers.freeFrom(first);
        } else if (&entry == &table.entries.back() && endsOpen(state.context, table)) {
            pushSeveral(state, *entry.value, kMultiple);
            flush(kMultiple);
        } else {
            compileInto(state, *entry.value, registers.reserve(1));
        }
    }
    flush(registers.top() - first);
}

} // namespace

void noteTableOwner(ChunkContext& context, const Variable& variable) {
    if (!variable.initializer || context.variables[variable.id].storedKeys.empty())
        return;
    const Expression* value = &ungrouped(*variable.initializer);
    if (const auto* call = value->tryAs<Call>();
        call && !call->arguments.empty() &&
        context.folder.builtinOf(*call).builtin == Builtin::SetMetatable)
        value = &ungrouped(*call->arguments[0]);
    if (const auto* table = value->tryAs<Table>())
        context.tableOwners.emplace(table, &variable);
}

void compileTable(FunctionState& state, const Table& table, int target) {
    Assembler& code = state.code;
    RegisterStack& registers = state.registers;
    const int first = registers.startList(target);
    const size_t site = code.function.tableTemplates.size();
    code.function.tableTemplates.push_back(predictSizes(state.context, table));
    const size_t done = pushLeadingRun(state, table, site);
    const bool isArray = done > 0 && !table.entries[0].key;

    // A local must keep its old value while the other entries are evaluated.
    registers.freeFrom(first);
    const bool isComplete = done == table.entries.size();
    const int reg = target == first || (!isComplete && registers.scratch(target) == kNone)
                        ? registers.reserve(1)
                        : target;
    code.position = table.position;
    code.emit(isArray ? Opcode::NewArray : Opcode::NewRecord, reg, done > 0 ? first : 0,
              static_cast<int>(done), static_cast<int64_t>(site));
    fillTable(state, table, done, reg, isArray ? done : 0);
    registers.move(target, reg);
}

} // namespace kalua::vm::compiler
