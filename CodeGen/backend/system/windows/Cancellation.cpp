// Windows cancels no thread.
#include "system/Cancellation.h"

namespace kalua::backend::system {

DeferredCancellation::DeferredCancellation() = default;
DeferredCancellation::~DeferredCancellation() = default;

} // namespace kalua::backend::system
