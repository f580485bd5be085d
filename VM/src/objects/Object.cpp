// Making the objects that are little more than their bytes.
#include "objects/State.h"

#include <cstring>

namespace kalua::vm {

Value newLightUserdata(lua_State* L, void* pointer, int tag) {
    if (tag == 0 && reinterpret_cast<uintptr_t>(pointer) < Value::kLightLimit)
        return Value::tagged(Tag::Immediate, pointer);
    auto* box = allocate<LightBox>(L, Kind::Light);
    box->tag = tag;
    box->pointer = pointer;
    return Value::of(box);
}

Buffer* newBuffer(lua_State* L, size_t size) {
    if (size > Buffer::kMaxSize)
        raiseError(L, "memory allocation error: block too big");
    auto* buffer = allocate<Buffer>(L, Kind::Buffer, sizeof(Buffer) + size);
    buffer->size = static_cast<uint32_t>(size);
    std::memset(buffer->data(), 0, size);
    return buffer;
}

Userdata* newUserdata(lua_State* L, size_t size, uint8_t tag) {
    if (size > INT32_MAX - sizeof(Userdata) - sizeof(void*))
        raiseError(L, "memory allocation error: block too big");
    const size_t destructor = tag == Userdata::kOwnDestructorTag ? sizeof(void*) : 0;
    const size_t bytes = sizeof(Userdata) + size + destructor;
    if (tag != Userdata::kProxyTag)
        L->global->heap.noteUserdata(bytes);
    auto* userdata = allocate<Userdata>(L, Kind::Userdata, bytes);
    userdata->small = tag;
    userdata->size = static_cast<uint32_t>(size);
    userdata->metatable = nullptr;
    std::memset(userdata->data() + size, 0, destructor);
    return userdata;
}

} // namespace kalua::vm
