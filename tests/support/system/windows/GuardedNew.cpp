#include "support/system/GuardedNew.h"

#include <cstdlib>
#include <new>

void* operator new(std::size_t size) {
    void* block = kalua::test::isNewRefused() ? nullptr : std::malloc(size);
    if (block == nullptr)
        throw std::bad_alloc();
    return block;
}

void operator delete(void* block) noexcept {
    std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept {
    std::free(block);
}
