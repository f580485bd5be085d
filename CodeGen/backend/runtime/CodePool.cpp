#include "runtime/CodePool.h"

#include "runtime/Pages.h"

#include <algorithm>
#include <cstring>

namespace kalua::backend {
namespace {

/// A chunk is opened again only for this much room, which pays for copying it once more.
constexpr size_t kWorthReopening = CodePool::kChunkSize / 8;

size_t roundDown(size_t size, size_t unit) {
    return size / unit * unit;
}

/// The caches must be right before the move, since other threads run the copy at once.
void copyCode(std::span<const uint8_t> code, uint8_t* to) {
    std::memcpy(to, code.data(), code.size());
    system::synchronizeInstructions(to, code.size());
}

/// Replaces the pages at `start` with fresh ones, which `fill` writes first.
template <class Filler>
std::error_code replace(uint8_t* start, size_t size, Filler fill) {
    std::error_code error;
    Pages fresh(system::allocatePages(size, error), {size});
    if (error)
        return error;
    fill(fresh.get());
    error = system::makeExecutable(fresh.get(), size);
    error = error ? error : system::movePages(fresh.get(), size, start);
    if (!error)
        std::ignore = fresh.release();
    return error;
}

} // namespace

CodePool::CodePool(size_t unit) : unit_(unit), pageSize_(system::pageSize()) {}

uint8_t* CodePool::install(std::span<const uint8_t> code, std::error_code& error) {
    error.clear();
    const size_t offset = findRoom(roundUp(code.size(), unit_), error);
    if (error)
        return nullptr;
    uint8_t* start = open_->first + offset;
    error = write(offset, code);
    if (error) {
        free(start, code.size());
        return nullptr;
    }
    system::synchronizeInstructions(start, code.size());
    return start;
}

/// Takes it from the chunk that it leaves open.
size_t CodePool::findRoom(size_t size, std::error_code& error) {
    const size_t offset = open_ != chunks_.end() ? open_->second.take(size) : FreeList::kNoRoom;
    if (offset != FreeList::kNoRoom)
        return offset;
    error = closeChunk();
    if (error)
        return offset;
    open_ = std::ranges::find_if(chunks_, [&](const auto& chunk) {
        return chunk.second.bytesFree() >= kWorthReopening &&
               chunk.second.bytesFreeFor(size) >= kWorthReopening;
    });
    if (open_ == chunks_.end()) {
        Pages chunk(system::reservePages(kChunkSize, error), {kChunkSize});
        if (error)
            return offset;
        open_ = chunks_.try_emplace(chunk.get(), kChunkSize).first;
        std::ignore = chunk.release();
    }
    return open_->second.take(size);
}

std::error_code CodePool::closeChunk() {
    if (!isPatched_)
        return {};
    const std::error_code error = replace(open_->first, kChunkSize, [&](uint8_t* fresh) {
        // Leaving out what is free keeps its pages from taking memory.
        size_t begin = 0;
        const auto copyUpTo = [&](size_t end) {
            copyCode({open_->first + begin, end - begin}, fresh + begin);
        };
        for (const FreeList::Stretch gap : open_->second.stretches()) {
            copyUpTo(gap.begin);
            begin = gap.end;
        }
        copyUpTo(kChunkSize);
    });
    isPatched_ = static_cast<bool>(error);
    return error;
}

std::error_code CodePool::write(size_t offset, std::span<const uint8_t> code) {
    uint8_t* chunk = open_->first;
    const FreeList& room = open_->second;
    const size_t after = offset + roundUp(code.size(), unit_);
    // A chunk that has nothing else is treated as a whole, so that it starts as one mapping.
    const bool isAlone = room.bytesFree() + (after - offset) == kChunkSize;
    const size_t begin = isAlone ? 0 : roundDown(offset, pageSize_);
    const size_t end = isAlone ? kChunkSize : roundUp(after, pageSize_);
    if (system::kPatching == system::Patching::InPlace ||
        (room.isFree(begin, offset) && room.isFree(after, end))) {
        if (const std::error_code error = system::makeWritable(chunk + begin, end - begin))
            return error;
        std::memcpy(chunk + offset, code.data(), code.size());
        return system::makeExecutable(chunk + begin, end - begin);
    }
    const std::error_code error = replace(chunk + begin, end - begin, [&](uint8_t* fresh) {
        copyCode({chunk + begin, offset - begin}, fresh);
        copyCode(code, fresh + (offset - begin));
        copyCode({chunk + after, end - after}, fresh + (after - begin));
    });
    isPatched_ |= !error;
    return error;
}

bool CodePool::free(uint8_t* start, size_t size) noexcept {
    auto chunk = chunks_.upper_bound(start);
    if (chunk == chunks_.begin() || !std::less()(start, (--chunk)->first + kChunkSize))
        return false;
    const auto offset = static_cast<size_t>(start - chunk->first);
    size = roundUp(size, unit_);
    const FreeList::Stretch gap = chunk->second.giveBack(offset, size);
    if (chunk->second.isUnused()) {
        if (chunk == open_) {
            open_ = chunks_.end();
            isPatched_ = false;
        }
        system::releasePages(chunk->first, kChunkSize);
        chunks_.erase(chunk);
        return true;
    }
    const size_t begin = std::max(roundUp(gap.begin, pageSize_), roundDown(offset, pageSize_));
    const size_t end = std::min(roundDown(gap.end, pageSize_), roundUp(offset + size, pageSize_));
    if (begin < end)
        system::discardPages(chunk->first + begin, end - begin);
    return true;
}

} // namespace kalua::backend
