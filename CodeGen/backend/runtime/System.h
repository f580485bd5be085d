// Every call that the backend makes to the operating system.
#pragma once

#include <cstddef>
#include <cstdint>
#include <system_error>

namespace kalua::backend::system {

size_t pageSize();

/// Private pages that nothing may touch yet; null, with the reason, if refused.
uint8_t* reservePages(size_t size, std::error_code& error);
void releasePages(uint8_t* start, size_t size);

std::error_code makeWritable(uint8_t* start, size_t size);
std::error_code makeExecutable(uint8_t* start, size_t size);
/// Makes the processor see instructions that were just written.
void synchronizeInstructions(uint8_t* start, size_t size);

} // namespace kalua::backend::system
