#include "system/Cancellation.h"

#include <pthread.h>

namespace kalua::backend::system {

DeferredCancellation::DeferredCancellation() {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_);
}

DeferredCancellation::~DeferredCancellation() {
    pthread_setcancelstate(before_, &before_);
}

} // namespace kalua::backend::system
