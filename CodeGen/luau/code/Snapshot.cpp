// A snapshot is a list of varints. Most recipes take one byte, for their kind and how many slots
// they skip, since their values lie in the safepoint's state in the same order.
#include "code/Snapshot.h"

#include "runtime/SafepointEncoding.h"

namespace kalua::jit {

using backend::safepoint_encoding::readNumber;
using backend::safepoint_encoding::writeNumber;

namespace {

constexpr unsigned kKindBits = 4;
/// The kinds from here on are pointers, by tag.
constexpr unsigned kFirstPointerKind = 8;
constexpr auto kFirstTag = static_cast<unsigned>(vm::Tag::SmallInteger);

bool hasIndex(Recipe::From from) {
    return from == Recipe::From::Word || from == Recipe::From::Object;
}

} // namespace

void Snapshot::appendTo(std::vector<uint8_t>& bytes) const {
    const bool isPlain = firstValue == 0 && openEnd < 0 && objects.empty();
    writeNumber(bytes, slotCount << 1 | (isPlain ? 0 : 1));
    if (!isPlain) {
        writeNumber(bytes, firstValue);
        writeNumber(bytes, static_cast<uint32_t>(openEnd + 1) << 1 | (takesResults ? 1 : 0));
        writeNumber(bytes, objects.size());
        for (const Object& object : objects) {
            writeNumber(bytes, object.outline);
            writeNumber(bytes, object.partCount);
        }
    }
    int32_t next = 0;
    for (uint32_t place = 0; place < recipes.size(); ++place) {
        const Recipe& recipe = recipes[place];
        const unsigned kind =
            recipe.from == Recipe::From::Pointer
                ? kFirstPointerKind + static_cast<unsigned>(recipe.tag) - kFirstTag
                : static_cast<unsigned>(recipe.from);
        const auto skipped = static_cast<unsigned>(place < slotCount ? recipe.slot - next : 0);
        writeNumber(bytes, skipped << kKindBits | kind);
        if (hasIndex(recipe.from))
            writeNumber(bytes, recipe.index);
        next = recipe.slot + 1;
    }
}

Snapshot Snapshot::read(const uint8_t* bytes) {
    const auto number = [&] { return static_cast<uint32_t>(readNumber(bytes)); };
    Snapshot snapshot;
    const uint32_t head = number();
    uint32_t total = snapshot.slotCount = head >> 1;
    if ((head & 1) != 0) {
        snapshot.firstValue = number();
        const uint32_t list = number();
        snapshot.openEnd = static_cast<int32_t>(list >> 1) - 1;
        snapshot.takesResults = (list & 1) != 0;
        snapshot.objects.resize(number());
        for (Object& object : snapshot.objects) {
            object = {number(), total, number()};
            total += object.partCount;
        }
    }
    snapshot.recipes.resize(total);
    int32_t slot = -1;
    uint32_t value = snapshot.firstValue;
    for (Recipe& recipe : snapshot.recipes) {
        const uint32_t code = number();
        const unsigned kind = code % (1U << kKindBits);
        recipe.from =
            kind >= kFirstPointerKind ? Recipe::From::Pointer : static_cast<Recipe::From>(kind);
        recipe.tag = static_cast<vm::Tag>(kFirstTag + kind - kFirstPointerKind);
        recipe.slot = slot += static_cast<int32_t>(code >> kKindBits) + 1;
        recipe.index = hasIndex(recipe.from) ? number() : value++;
    }
    return snapshot;
}

} // namespace kalua::jit
