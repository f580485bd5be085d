#pragma once

#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace kalua::vm::syntax {

/// Memory that is freed all at once, so a deep tree needs no recursive destructor.
class Arena {
public:
    template <typename T>
    T* make(const T& value) {
        return copy(&value, 1);
    }

    template <typename T>
    std::span<const T> list(const std::vector<T>& items) {
        return {copy(items.data(), items.size()), items.size()};
    }

    template <typename T>
    std::span<const T> listOf(const T& item) {
        return {make(item), 1};
    }

    std::string_view text(std::string_view bytes) {
        return {copy(bytes.data(), bytes.size()), bytes.size()};
    }

private:
    template <typename T>
    T* copy(const T* from, size_t count) {
        static_assert(std::is_trivially_destructible_v<T>);
        T* to = static_cast<T*>(memory_.allocate(count * sizeof(T), alignof(T)));
        std::uninitialized_copy_n(from, count, to);
        return to;
    }

    std::pmr::monotonic_buffer_resource memory_{std::pmr::new_delete_resource()};
};

} // namespace kalua::vm::syntax
