// The linker puts `guardedNew` in front of `operator new`, which cannot be replaced in a program
// that has ThreadSanitizer's.
#include "support/system/GuardedNew.h"

#include <new>

void* realNew(std::size_t size) asm("__real__Znwm");
void* guardedNew(std::size_t size) asm("__wrap__Znwm");

void* guardedNew(std::size_t size) {
    if (kalua::test::isNewRefused())
        throw std::bad_alloc();
    return realNew(size);
}
