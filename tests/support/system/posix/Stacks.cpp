#include "support/system/Stacks.h"

#include <system_error>

#include <pthread.h>

namespace kalua::test {

void runOnStack(size_t bytes, std::function<void()> work) {
    const auto run = [](void* function) -> void* {
        (*static_cast<std::function<void()>*>(function))();
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_t thread{};
    int error = pthread_attr_setstacksize(&attributes, bytes);
    if (error == 0)
        error = pthread_create(&thread, &attributes, run, &work);
    pthread_attr_destroy(&attributes);
    if (error != 0)
        throw std::system_error(error, std::generic_category(), "pthread_create");
    pthread_join(thread, nullptr);
}

} // namespace kalua::test
