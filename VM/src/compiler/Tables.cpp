// Table constructors. A leading run of named fields or of items is evaluated into registers, and
// the table is born holding them. The other entries are stored after it, in source order.
#include "compiler/FunctionCompiler.h"

#include <algorithm>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

constexpr int kLongestRun = 32;
/// The longest `for i = 1, N` that is taken to fill a table which it stores into.
constexpr double kLongestFill = 16;

} // namespace

/// Finds the constructor in `local t = {}` or `local t = setmetatable({}, mt)`.
void FunctionCompiler::noteTableOwner(const Variable& variable) {
    if (!variable.initializer || context.variables[variable.id].storedKeys.empty())
        return;
    const Expression* value = &ungrouped(*variable.initializer);
    if (const auto* call = value->tryAs<Call>();
        call && !call->arguments.empty() &&
        folder.builtinOf(*call).builtin == Builtin::SetMetatable)
        value = &ungrouped(*call->arguments[0]);
    if (const auto* table = value->tryAs<Table>())
        context.tableOwners.emplace(table, &variable);
}

bytecode::TableSite FunctionCompiler::predictSizes(const Table& table) {
    bytecode::TableSite site;
    std::unordered_set<std::string_view> names;
    // Tells whether the key is a name, or the next index of the array.
    const auto count = [&](const Expression& key) {
        if (const auto* name = folder.constantAs<std::string_view>(key)) {
            names.insert(*name);
            return true;
        }
        const auto* number = folder.constantAs<double>(key);
        const bool isNext = number && *number == site.expectedItems + 1;
        site.expectedItems += isNext ? 1 : 0;
        return isNext;
    };

    for (const Table::Entry& entry : table.entries)
        site.expectedItems += entry.key ? 0 : 1;
    if (endsOpen(table) && table.entries.back().value->kind == ExpressionKind::Vararg)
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
            const auto* last =
                limit && limit->tryAs<Literal>() ? folder.constantAs<double>(*limit) : nullptr;
            if (last && *last >= 1 && *last <= kLongestFill && site.expectedItems == 0)
                site.expectedItems = static_cast<uint32_t>(*last);
            count(*key);
        }
        if (table.entries.empty())
            site.nominalItems = site.expectedItems;
    }
    // A large array has no spare capacity.
    if (site.expectedItems > bytecode::TableSite::kMaxSmallItems)
        site.expectedItems = site.nominalItems;
    site.expectedFields = static_cast<uint32_t>(names.size());
    return site;
}

bool FunctionCompiler::endsOpen(const Table& table) {
    return !table.entries.empty() && !table.entries.back().key &&
           folder.isOpen(*table.entries.back().value);
}

/// A run leaves most of the free registers to the expressions in it, which may be constructors.
size_t FunctionCompiler::longestRun() const {
    return std::clamp((kMaxRegisters - top) / 6, 1, kLongestRun);
}

void FunctionCompiler::compileTable(const Table& table, int target) {
    const int first = startList(target);
    const size_t site = code.function.tableSites.size();
    code.function.tableSites.push_back(predictSizes(table));
    const size_t done = pushLeadingRun(table, site);
    const bool isArray = done > 0 && !table.entries[0].key;

    // A local must keep its old value while the other entries are evaluated.
    top = first;
    const bool isComplete = done == table.entries.size();
    const int reg =
        target == first || (!isComplete && scratch(target) == kNone) ? reserve(1) : target;
    code.position = table.position;
    code.emit(isArray ? Opcode::NewArray : Opcode::NewRecord, reg, done > 0 ? first : 0,
              static_cast<int>(done), static_cast<int64_t>(site));
    fillTable(table, done, reg, isArray ? done : 0);
    move(target, reg);
}

/// Gives the number of entries pushed, and records their names in the site.
size_t FunctionCompiler::pushLeadingRun(const Table& table, size_t site) {
    const size_t limit = std::min(table.entries.size() - (endsOpen(table) ? 1 : 0), longestRun());
    size_t done = 0;
    for (; done < limit; ++done) {
        const auto& [key, value] = table.entries[done];
        if (!key != !table.entries[0].key)
            break;
        if (key) {
            const auto* name = folder.constantAs<std::string_view>(*key);
            std::vector<uint32_t>& keys = code.function.tableSites[site].keys;
            if (!name || name->size() > kLongestInterned ||
                std::ranges::count(keys, code.constant(*name)) > 0)
                break;
            keys.push_back(code.constant(*name));
        }
        compileInto(*value, reserve(1));
    }
    return done;
}

void FunctionCompiler::fillTable(const Table& table, size_t done, int reg, size_t items) {
    const int first = top;
    const size_t limit = longestRun();
    const auto flush = [&](int count) {
        if (count > 0)
            code.emit(Opcode::SetList, reg, first, count, static_cast<int64_t>(items + 1));
        items += count;
        top = first;
    };

    for (const Table::Entry& entry : table.entries.subspan(done)) {
        if (entry.key || static_cast<size_t>(top - first) == limit)
            flush(top - first);
        if (entry.key) {
            const Place place = placeIn({reg}, *entry.key, kNone);
            store(place, compileAnywhere(*entry.value));
            top = first;
        } else if (&entry == &table.entries.back() && endsOpen(table)) {
            pushSeveral(*entry.value, kMultiple);
            flush(kMultiple);
        } else {
            compileInto(*entry.value, reserve(1));
        }
    }
    flush(top - first);
}

} // namespace kalua::vm::compiler
