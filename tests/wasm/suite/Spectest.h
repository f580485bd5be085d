// The host's module that the suite's scripts import from.
#pragma once

#include "Instance.h"

#include <bit>

namespace wasm::suite {

class Spectest {
public:
    Spectest() {
        using enum ValueType;
        addPrinter("print", {});
        addPrinter("print_i32", {I32});
        addPrinter("print_i64", {I64});
        addPrinter("print_f32", {F32});
        addPrinter("print_f64", {F64});
        addPrinter("print_i32_f32", {I32, F32});
        addPrinter("print_f64_f64", {F64, F64});
        addGlobal("global_i32", I32, 666);
        addGlobal("global_i64", I64, 666);
        addGlobal("global_f32", F32, std::bit_cast<uint32_t>(666.6F));
        addGlobal("global_f64", F64, std::bit_cast<uint64_t>(666.6));
        exports_["table"] = &table_;
        exports_["memory"] = &memory_;
    }

    Extern findExport(std::string_view name) const {
        const auto found = exports_.find(name);
        return found != exports_.end() ? found->second : Extern();
    }

private:
    /// No script checks what is printed.
    void addPrinter(std::string_view name, const std::vector<ValueType>& parameters) {
        exports_[name] = &functions_.emplace_back(
            Callable{.typeId = FunctionType(parameters, {}).id,
                     .entry = [](void*, uint8_t*, uintptr_t, uint64_t*) {}});
    }
    void addGlobal(std::string_view name, ValueType type, uint64_t bits) {
        exports_[name] = GlobalCell{{type}, &globals_.emplace_back(bits)};
    }

    Table table_{{ValueType::FuncRef, {10, 20}}};
    LinearMemory memory_{{1, 2}};
    std::deque<Callable> functions_;
    std::deque<uint64_t> globals_;
    std::map<std::string_view, Extern> exports_;
};

} // namespace wasm::suite
