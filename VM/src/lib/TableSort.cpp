// `table.sort`.
//
// The language leaves the order of equal items open, but real programs have come to depend on it.
// So this is the textbook quicksort whose results they expect: the median of the first, middle and
// last items is the pivot, and both scans stop at equals. A range that has been split badly too
// often is finished as a heap, which bounds the work at O(n log n).
//
// A comparison may do anything, to the table too. Items are only ever swapped, so none is lost and
// no barrier is needed; they are found by index, and the array's nominal size is checked after each
// call.
#include "execution/Errors.h"
#include "execution/Operations.h"
#include "lib/Arguments.h"
#include "lib/Pace.h"
#include "lib/TableLibrary.h"

#include <algorithm>

namespace kalua::vm::lib {
namespace {

bool areNumbers(std::span<const Value> items) {
    // A NaN has no place in the order, and everything but a number reads as one.
    return std::ranges::none_of(items, [](Value a) { return std::isnan(a.asNumber()); });
}

bool areStrings(std::span<const Value> items) {
    return std::ranges::all_of(items, &Value::isString);
}

/// Equal numbers, or equal strings, are as good as each other, so any algorithm will do for them.
/// This one cannot be interrupted, so it refuses what would take long.
bool sortNaturally(std::span<Value> items) {
    size_t cost = 0;
    for (const Value item : items)
        if ((cost += Pace::costOf(item)) > Pace::kStride)
            return false;
    if (areNumbers(items))
        std::sort(items.begin(), items.end(),
                  [](Value a, Value b) { return a.asNumber() < b.asNumber(); });
    else if (areStrings(items))
        std::sort(items.begin(), items.end(),
                  [](Value a, Value b) { return a.asString()->view() < b.asString()->view(); });
    else
        return false;
    return true;
}

class Sorter {
public:
    Sorter(lua_State* thread, Table* items, uint32_t length, Value order)
        : L(thread), table_(items), comparator_(order), count_(length), size_(nominalSize(items)),
          pace_(thread), isNatural_(order.isNil() && (areNumbers({items->array + 1, length}) ||
                                                      areStrings({items->array + 1, length}))) {}

    /// Ranges include both ends.
    void sort(uint32_t first, uint32_t last, int splitsLeft) {
        L->global->collector.beforeShuffling(table_);
        if (first >= last ||
            (isNatural_ && sortNaturally({table_->array + first, table_->array + last + 1})))
            return;
        if (splitsLeft == 0)
            return sortAsHeap(first, last);
        putInOrder(first, last);
        if (last - first == 1)
            return;
        const uint32_t middle = (first + last) / 2;
        if (!putInOrder(first, middle))
            putInOrder(middle, last);
        if (last - first == 2)
            return;
        const uint32_t pivot = partition(first, middle, last);
        sort(first, pivot - 1, splitsLeft - 1);
        sort(pivot + 1, last, splitsLeft - 1);
    }

private:
    void checkTable() const {
        if (nominalSize(table_) != size_ || table_->isReadOnly()) [[unlikely]]
            luaL_error(L, "table modified during sorting");
        if (table_->arrayEnd <= count_) [[unlikely]] {
            openItems(L, table_, 1, count_, true);
            noteHoles(table_);
        }
    }

    bool isBefore(uint32_t i, uint32_t j) {
        const Value a = table_->array[i];
        const Value b = table_->array[j];
        const size_t cost = comparator_.isNil() ? Pace::costOf(a) : Pace::kCall;
        const bool answer =
            comparator_.isNil() ? lessThan(L, a, b) : !callWith(L, comparator_, {a, b}).isFalsy();
        pace_.step(cost);
        checkTable();
        return answer;
    }

    void swap(uint32_t i, uint32_t j) {
        L->global->collector.beforeShuffling(table_);
        std::swap(table_->array[i], table_->array[j]);
    }

    /// Tells whether they had to change places.
    bool putInOrder(uint32_t low, uint32_t high) {
        const bool isReversed = isBefore(high, low);
        if (isReversed)
            swap(low, high);
        return isReversed;
    }

    /// Steps from `index` to the next item for which `passes` fails. In a true order, the one at
    /// `sentinel` is such an item.
    template <typename Passes>
    uint32_t scan(uint32_t index, int step, uint32_t sentinel, Passes passes) const {
        while (passes(index += step))
            if (index == sentinel)
                luaL_error(L, "invalid order function for sorting");
        return index;
    }

    /// Gives the final place of the item at `middle`.
    uint32_t partition(uint32_t first, uint32_t middle, uint32_t last) {
        const uint32_t pivot = last - 1;
        swap(middle, pivot);
        for (uint32_t low = first, high = pivot;;) {
            low = scan(
                low, 1, last, [&](uint32_t i) { return isBefore(i, pivot); });
            high = scan(high, -1, first, [&](uint32_t i) { return isBefore(pivot, i); });
            if (high < low) {
                swap(low, pivot);
                return low;
            }
            swap(low, high);
        }
    }

    /// Nodes count from 1 at `first`.
    void siftDown(uint32_t first, uint32_t node, uint32_t size) {
        const uint32_t origin = first - 1;
        for (uint32_t child = 2 * node; child <= size; node = child, child *= 2) {
            if (child < size && isBefore(origin + child, origin + child + 1))
                ++child;
            if (!putInOrder(origin + child, origin + node))
                return;
        }
    }

    void sortAsHeap(uint32_t first, uint32_t last) {
        const uint32_t size = last - first + 1;
        for (uint32_t node = size / 2; node > 0; --node)
            siftDown(first, node, size);
        for (uint32_t rest = size - 1; rest > 0; --rest) {
            swap(first, first + rest);
            siftDown(first, 1, rest);
        }
    }

    lua_State* L;
    Table* table_;
    Value comparator_; ///< or nil
    uint32_t count_;
    uint32_t size_;
    Pace pace_;
    bool isNatural_;
};

} // namespace

int tableSort(lua_State* L) {
    Table* table = tableArgument(L, 1);
    if (table->isReadOnly())
        raiseReadOnly(L);
    const Value comparator = hasArgument(L, 2) ? functionArgument(L, 2) : Value::nil();
    const uint32_t count = rawLength(table);
    Sorter(L, table, count, comparator).sort(1, count, 3 * static_cast<int>(std::bit_width(count)));
    return 0;
}

} // namespace kalua::vm::lib
