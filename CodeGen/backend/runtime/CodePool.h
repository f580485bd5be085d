// Executable memory that takes more code while other threads run what it has.
//
// A page that holds code is never made writable, unless the system does that for one thread alone.
// To add to it, a copy is built elsewhere, made executable, and moved over it in one step, so a
// thread sees one page or the other, with the same bytes wherever there is code. Pages that hold
// none are written in place. All pages are private and belong to no file, so both sides of a fork
// go on alone.
//
// The system keeps each page that was moved as a mapping of its own, and a process may have only
// about 65,000. So code goes into one open chunk until that has no room, and the chunk is then
// replaced as a whole, which makes it one mapping again. At worst an installation copies a chunk.
#pragma once

#include "runtime/FreeList.h"

#include <map>
#include <span>
#include <system_error>

namespace kalua::backend {

/// One thread at a time may use a pool. It must outlive its code.
class CodePool {
public:
    static constexpr size_t kChunkSize = size_t{512} * 1024;

    /// Each piece takes a multiple of `unit` bytes. If that is a page, no page is ever moved.
    explicit CodePool(size_t unit);

    /// Of 1 to `kChunkSize` bytes. Null, with the reason, if the system refuses.
    uint8_t* install(std::span<const uint8_t> code, std::error_code& error);
    /// The start of the chunk that took the latest code.
    const uint8_t* openChunk() const { return open_->first; }
    /// False if the code is not from this pool.
    bool free(uint8_t* start, size_t size) noexcept;

private:
    using Chunks = std::map<uint8_t*, FreeList, std::less<>>;

    size_t findRoom(size_t size, std::error_code& error);
    std::error_code closeChunk();
    std::error_code write(size_t offset, std::span<const uint8_t> code);

    size_t unit_;
    size_t pageSize_;
    /// By their starts.
    Chunks chunks_;
    /// The end, if there is none.
    Chunks::iterator open_ = chunks_.end();
    /// Pages have been moved into the open chunk.
    bool isPatched_ = false;
};

} // namespace kalua::backend
