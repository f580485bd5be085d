// Pieces of code that show if they are damaged, and the mappings that they lie in.
#pragma once

#include "kalua/Backend.h"
#include "runtime/CodePool.h"
#include "runtime/SharedCodeHeap.h"
#include "support/system/AddressSpace.h"

#include <catch2/catch.hpp>

#include <atomic>
#include <cstring>
#include <random>
#include <set>
#include <thread>

namespace kalua::test {

using backend::CodePool;
using backend::InstalledCode;

inline const size_t kPage = pageSize();
inline const std::set<std::string> kRunsOnly = {"r-xp"};

inline ir::Code compileConstant(int32_t number) {
    ir::Builder builder("constant", {}, ir::Type::I32);
    builder.ret(builder.i32(number));
    return builder.finish().compile();
}

/// A function that returns a number, with a filling up to any size that shows if it is damaged.
class Piece {
public:
    Piece() = default;
    Piece(size_t number, size_t size) : number_(static_cast<uint16_t>(number)) {
        std::string error;
        code_ = backend::installShared(bytes(size), error);
        if (!code_)
            throw std::runtime_error(error);
    }

    bool runs() const { return code_.entry<uint32_t (*)()>()() == number_; }
    bool isIntact() const {
        return runs() && std::memcmp(bytes(code_.size()).data(), code_.start(), code_.size()) == 0;
    }
    uintptr_t address() const { return reinterpret_cast<uintptr_t>(code_.start()); }

private:
    std::vector<uint8_t> bytes(size_t size) const {
#ifdef __aarch64__
        const uint64_t instructions = 0xd65f03c0'52800000 | uint64_t{number_} << 5; // movz; ret
#else
        const uint64_t instructions = 0xc3'00000000'b8 | uint64_t{number_} << 8; // mov; ret
#endif
        std::vector<uint8_t> all(size);
        std::memset(all.data(), static_cast<int>(number_ % 255 + 1), size);
        std::memcpy(all.data(), &instructions, sizeof instructions);
        return all;
    }

    uint16_t number_ = 0;
    InstalledCode code_;
};

inline std::vector<Piece> installMany(size_t count, size_t size, size_t firstNumber = 0) {
    std::vector<Piece> pieces;
    pieces.reserve(count);
    for (size_t index = 0; index < count; ++index)
        pieces.emplace_back(firstNumber + index, size);
    return pieces;
}

inline bool areIntact(const std::vector<Piece>& pieces) {
    return std::ranges::all_of(pieces, &Piece::isIntact);
}

inline std::set<uintptr_t> addressesOf(const std::vector<Piece>& pieces, size_t unit = 1) {
    std::set<uintptr_t> addresses;
    for (const Piece& piece : pieces)
        addresses.insert(piece.address() / unit * unit);
    return addresses;
}

/// Of the mappings that have any of some addresses.
struct Mappings {
    size_t count = 0;
    size_t bytes = 0;
    std::set<std::string> permissions;
};

inline Mappings mappingsOf(const std::set<uintptr_t>& addresses) {
    Mappings found;
    for (const Mapping& mapping : allMappings()) {
        if (addresses.lower_bound(mapping.begin) == addresses.lower_bound(mapping.end))
            continue;
        ++found.count;
        found.bytes += mapping.end - mapping.begin;
        found.permissions.insert(
            std::string{mapping.isReadable ? 'r' : '-', mapping.isWritable ? 'w' : '-',
                        mapping.isExecutable ? 'x' : '-', mapping.isPrivate ? 'p' : 's'});
    }
    return found;
}

/// Valgrind keeps its own memory and that of `malloc` so, and they cannot be told from others.
inline bool hasWritableAndExecutable() {
    const char* preloaded = std::getenv("LD_PRELOAD");
    if (preloaded != nullptr && std::strstr(preloaded, "vgpreload") != nullptr)
        return false;
    return std::ranges::any_of(allMappings(), [](const Mapping& mapping) {
        return mapping.isWritable && mapping.isExecutable;
    });
}

/// One for each chunk, some slack for their ends, and the pages of the open one.
inline size_t mostMappingsFor(size_t bytes) {
    return bytes / CodePool::kChunkSize * 5 / 4 + CodePool::kChunkSize / kPage + 2;
}

/// Replaces pieces at random with others of any size up to three pages.
inline bool churn(std::vector<Piece>& pieces, size_t rounds, uint32_t seed) {
    std::mt19937 random(seed);
    bool isRight = true;
    for (size_t round = 0; round < rounds; ++round) {
        Piece& piece = pieces[random() % pieces.size()];
        isRight &= piece.isIntact();
        piece = {};
        piece = Piece(random(), 8 + random() % (random() % 4 == 0 ? 3 * kPage : 200));
        isRight &= piece.isIntact();
    }
    return isRight && areIntact(pieces);
}

inline void checkThreadsBesideInstalls() {
    constexpr size_t kEach = 3000;
    std::array<std::vector<Piece>, 2> kept{std::vector<Piece>(kEach), std::vector<Piece>(kEach)};
    std::array<std::atomic<size_t>, 2> published{};
    std::atomic<size_t> faults = 0;
    const auto install = [&](size_t side) {
        for (size_t index = 0; index < kEach; ++index) {
            const Piece passing(index + 1, 8 + index % 300);
            kept[side][index] = Piece(index, 8 + index % 500);
            published[side] = index + 1;
            faults += passing.isIntact() ? 0 : 1;
        }
    };
    // The newest code lies on the pages that are being replaced.
    const auto run = [&] {
        for (size_t round = 1; published[0] + published[1] < 2 * kEach; ++round) {
            const size_t count = published[round % 2];
            faults += count == 0 || kept[round % 2][count - 1].runs() ? 0 : 1;
            if (round % 1024 == 0)
                std::this_thread::yield();
        }
    };
    {
        const std::array threads = {std::jthread(run), std::jthread(run), std::jthread(install, 0),
                                    std::jthread(install, 1)};
    }
    CHECK(faults == 0);
    CHECK(areIntact(kept[0]));
    CHECK(areIntact(kept[1]));
}

} // namespace kalua::test
