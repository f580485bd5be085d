// `table.sort`.
//
// Numbers alone, or strings alone, in their natural order are sorted in place, since no script runs
// meanwhile. Otherwise a comparison is a call, which costs far more than a move and may do anything
// at all. So the items are copied to a table that no script can reach, and merge sorted there. That
// takes close to the fewest comparisons, O(n log n) whatever they answer, and fewer for sorted
// input; and if one of them raises an error, the caller's table is as it was.
#include "lib/Arguments.h"
#include "lib/Items.h"
#include "lib/TableLibrary.h"
#include "runtime/Errors.h"
#include "runtime/Operations.h"

#include <algorithm>

namespace kalua::vm::lib {
namespace {

bool sortNaturally(std::span<Value> items) {
    // A NaN has no place in the order, and everything but a number reads as one.
    if (std::none_of(items.begin(), items.end(),
                     [](Value a) { return std::isnan(a.asNumber()); })) {
        std::sort(items.begin(), items.end(),
                  [](Value a, Value b) { return a.asNumber() < b.asNumber(); });
        return true;
    }
    if (std::all_of(items.begin(), items.end(), [](Value a) { return a.isString(); })) {
        std::sort(items.begin(), items.end(),
                  [](Value a, Value b) { return a.asString()->view() < b.asString()->view(); });
        return true;
    }
    return false;
}

/// The items and the spare room lie in one table, and each item is always in one or the other. So
/// the collector sees them all, and moving them needs no barrier.
struct MergeSort {
    lua_State* L;
    Value comparator; ///< or nil
    Value* spare;     ///< for half of the items

    [[nodiscard]] bool isBefore(Value a, Value b) const {
        return comparator.isNil() ? lessThan(L, a, b) : !callWith(L, comparator, {a, b}).isFalsy();
    }

    void sort(Value* begin, Value* end) const {
        if (end - begin < 2)
            return;
        Value* middle = begin + (end - begin) / 2;
        sort(begin, middle);
        sort(middle, end);
        // The test for halves that are in order already pays only where a merge is long.
        constexpr ptrdiff_t kLongMerge = 16;
        if (end - begin >= kLongMerge) {
            pollInterrupt(L);
            if (!isBefore(*middle, middle[-1]))
                return;
        }
        const Value* left = spare;
        const Value* leftEnd = std::copy(begin, middle, spare);
        const Value* right = middle;
        while (left != leftEnd && right != end)
            *begin++ = isBefore(*right, *left) ? *right++ : *left++;
        std::copy(left, leftEnd, begin);
    }
};

} // namespace

int tableSort(lua_State* L) {
    Table* table = tableArgument(L, 1);
    if (table->isReadOnly())
        raiseReadOnly(L);
    const Value comparator = hasArgument(L, 2) ? functionArgument(L, 2) : Value::nil();
    const uint32_t count = rawLength(table);
    if (count < 2 || (comparator.isNil() && sortNaturally({table->array + 1, count})))
        return 0;

    const Table* copy = newList(L, count + count / 2);
    Value* items = copy->array + 1;
    std::copy_n(table->array + 1, count, items);
    push(L, Value::of(copy));
    const MergeSort sorter{L, comparator, items + count};
    sorter.sort(items, items + count);

    // Any answers would have ended the sort. These show that they came from no order at all.
    constexpr uint32_t kFewestChecked = 4;
    if (count >= kFewestChecked && sorter.isBefore(items[count - 1], items[0]))
        luaL_error(L, "invalid order function for sorting");
    if (rawLength(table) != count || table->isReadOnly())
        luaL_error(L, "table modified during sorting");
    std::copy_n(items, count, table->array + 1);
    touch(L, table);
    return 0;
}

} // namespace kalua::vm::lib
