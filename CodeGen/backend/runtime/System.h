// Every call that the backend makes to the operating system.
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
void releasePages(uint8_t* start, size_t size);
/// Lets the system have the memory behind pages, if it will. They stay mapped, with any content.
void discardPages(uint8_t* start, size_t size);
/// Puts pages in the place of others, in one step as other threads see it.
std::error_code movePages(uint8_t* start, size_t size, uint8_t* to);

std::error_code makeWritable(uint8_t* start, size_t size);
std::error_code makeExecutable(uint8_t* start, size_t size);
/// Makes the processor see instructions that were just written.
void synchronizeInstructions(uint8_t* start, size_t size);
/// After that, makes the other threads drop the instructions that they have fetched ahead.
void synchronizeThreads();

/// From now on `before` runs ahead of each fork, and `after` on both sides. Gives an `errno` or 0.
int callAroundForks(void (*before)(), void (*after)());

} // namespace kalua::backend::system
