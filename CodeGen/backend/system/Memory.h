// The pages that code lies in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <system_error>

namespace kalua::backend::system {

size_t pageSize();

/// Private pages that nothing may touch yet; null, with the reason, if refused.
uint8_t* reservePages(size_t size, std::error_code& error);
/// The same, but writable.
uint8_t* allocatePages(size_t size, std::error_code& error);
/// Takes all that one of those two gave.
void releasePages(uint8_t* start, size_t size);
/// Lets the system have the memory behind pages, if it will. They must be written anew before use.
void discardPages(uint8_t* start, size_t size);
/// Makes pages as they were when reserved.
void retirePages(uint8_t* start, size_t size);

/// The same thread calls these two in turn, and runs no generated code between them.
std::error_code makeWritable(uint8_t* start, size_t size);
std::error_code makeExecutable(uint8_t* start, size_t size);
/// Makes the processor see instructions that were just written.
void synchronizeInstructions(uint8_t* start, size_t size);
/// After that, makes the other threads drop the instructions that they have fetched ahead.
void synchronizeThreads();

/// How code can be added to a page that other threads are running.
enum class Patching : uint8_t {
    Impossible,
    ByMoving, ///< With `movePages`.
    InPlace,  ///< Only the thread that asks sees a page as writable.
};
extern const Patching kPatching;
/// Puts pages in the place of others, in one step as other threads see it.
std::error_code movePages(uint8_t* start, size_t size, uint8_t* to);

/// A hint about ordinary memory.
void preferHugePages(void* start, size_t size);

} // namespace kalua::backend::system
