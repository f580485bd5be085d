#include "bytecode/Listing.h"

#include "bytecode/Builtins.h"

#include <algorithm>
#include <charconv>

namespace kalua::vm::bytecode {
namespace {

using Lines = std::vector<std::string_view>;

constexpr size_t kLongestString = 60;
constexpr size_t kLongestSourceLine = 200;

std::string numbered(std::string_view prefix, int64_t number) {
    return std::string(prefix).append(std::to_string(number));
}

std::string padded(std::string text, size_t width) {
    return text.insert(0, width - std::min(width, text.size()), ' ');
}

struct ConstantText {
    std::string operator()(std::monostate) const { return "nil"; }
    std::string operator()(bool value) const { return value ? "true" : "false"; }
    std::string operator()(int64_t value) const { return std::to_string(value).append("i"); }
    std::string operator()(double value) const {
        std::array<char, 32> text{};
        return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
    }
    std::string operator()(const Vector& value) const {
        std::string text = "vector(";
        for (const double component : std::span(value).first(value.back() == 0 ? 3 : 4))
            text.append((*this)(component)).append(", ");
        return text.replace(text.size() - 2, 2, ")");
    }
    std::string operator()(const std::string& value) const {
        std::string text = "\"";
        for (const char c : std::string_view(value).substr(0, kLongestString)) {
            const auto byte = static_cast<uint8_t>(c);
            if (byte < ' ' || byte > '~')
                text.append("\\").append(std::to_string(1000 + byte).substr(1));
            else
                text.append(c == '"' || c == '\\' ? "\\" : "").append(1, c);
        }
        return text.append(value.size() > kLongestString ? "\"..." : "\"");
    }
};

std::string constantText(const Function& function, uint32_t index) {
    return std::visit(ConstantText{}, function.constants[index]);
}

const std::string& nameAt(const Function& function, uint32_t index) {
    return std::get<std::string>(function.constants[index]);
}

std::string_view nameOf(TypeHint hint) {
    switch (hint) {
    case TypeHint::Any: break;
    case TypeHint::Boolean: return "boolean";
    case TypeHint::Number: return "number";
    case TypeHint::Integer: return "integer";
    case TypeHint::Vector: return "vector";
    case TypeHint::String: return "string";
    case TypeHint::Table: return "table";
    case TypeHint::Function: return "function";
    case TypeHint::Buffer: return "buffer";
    }
    return "any";
}

void addBuiltinOperands(Instruction instruction, std::vector<std::string>& operands) {
    const BuiltinCall call = BuiltinCall::decode(instruction);
    const BuiltinInfo& info = infoOf(static_cast<Builtin>(call.builtin));
    operands.push_back(numbered("r", instruction.a));
    operands.push_back(
        std::string(info.library).append(info.library.empty() ? "" : ".").append(info.name));
    if (call.count <= BuiltinCall::kLooseArguments)
        for (int i = 0; i < call.count; ++i)
            operands.push_back(numbered("r", call.loose[i]));
}

void addOperands(const Function& function, size_t index, std::vector<std::string>& operands) {
    const auto [op, a, b, c, d] = function.code[index];
    const OpcodeInfo& info = infoOf(op);
    for (const auto& [role, value] : {std::pair{info.a, a}, {info.b, b}, {info.c, c}})
        if (role == OperandRole::Immediate)
            operands.push_back(value == kMultiple ? "many" : std::to_string(value));
        else if (role != OperandRole::None)
            operands.push_back(numbered("r", value));
    switch (info.d) {
    case Wide::None:
    case Wide::CallSite: break;
    case Wide::Immediate: operands.push_back(std::to_string(d)); break;
    case Wide::Constant: operands.push_back(constantText(function, d)); break;
    case Wide::JumpAndConstant:
        operands.push_back(constantText(function, function.code[index].comparedConstant()));
        [[fallthrough]];
    case Wide::Jump: operands.push_back(numbered("@", static_cast<int64_t>(index) + 1 + d)); break;
    case Wide::FieldSite: operands.push_back(constantText(function, function.fieldSites[d])); break;
    case Wide::ImportSite: {
        const ImportPath site = function.importPaths[d];
        operands.push_back(nameAt(function, site.global));
        if (site.member >= 0)
            operands.back().append(".").append(nameAt(function, site.member));
        break;
    }
    case Wide::TableSite:
        for (const uint32_t key : function.tableTemplates[d].keys)
            operands.push_back(constantText(function, key));
        break;
    case Wide::Function: operands.push_back(numbered("f", function.children[d])); break;
    }
}

Lines linesOf(std::string_view source) {
    if (source.starts_with("\xEF\xBB\xBF"))
        source.remove_prefix(3);
    Lines lines;
    while (!source.empty()) {
        const size_t end = std::min(source.find('\n'), source.size() - 1) + 1;
        std::string_view line = source.substr(0, end);
        line = line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
        lines.push_back(line.substr(std::min(line.find_first_not_of(" \t"), line.size())));
        source.remove_prefix(end);
    }
    return lines;
}

void appendListing(std::string& out, const Function& function, const Lines& lines) {
    out.append("function ")
        .append(function.name.empty() ? "(anonymous)" : function.name)
        .append(numbered(", line ", function.line))
        .append(numbered(", parameters: ", function.parameterCount))
        .append(function.isVararg ? " and ..." : "")
        .append(numbered(", registers: ", function.frameSize))
        .append("\n");
    size_t shown = 0;
    for (size_t index = 0; index < function.code.size(); ++index) {
        const InstructionNote& note = function.notes[index];
        if (const size_t line = note.line; line != shown && line - 1 < lines.size()) {
            shown = line;
            out.append(padded(std::to_string(line), 5)).append(" | ");
            out.append(lines[line - 1].substr(0, kLongestSourceLine)).append("\n");
        }
        out.append(padded(numbered("@", static_cast<int64_t>(index)), 12)).append("  ");
        out.append(instructionText(function, index));
        if (note.result != TypeHint::Any)
            out.append("  ; ").append(nameOf(note.result));
        out.append("\n");
    }
}

} // namespace

std::string instructionText(const Function& function, size_t index) {
    const Instruction instruction = function.code[index];
    std::vector<std::string> operands;
    if (instruction.op == Opcode::Builtin)
        addBuiltinOperands(instruction, operands);
    else
        addOperands(function, index, operands);
    std::string text(infoOf(instruction.op).name);
    for (size_t i = 0; i < operands.size(); ++i)
        text.append(i == 0 ? " " : ", ").append(operands[i]);
    return text;
}

std::string listing(const Function& function, std::string_view source) {
    std::string out;
    appendListing(out, function, linesOf(source));
    return out;
}

std::string listing(const Module& module, std::string_view source) {
    const Lines lines = linesOf(source);
    std::string out;
    for (size_t index = 0; index < module.functions.size(); ++index) {
        out.append(numbered("f", static_cast<int64_t>(index))).append(": ");
        appendListing(out, module.functions[index], lines);
        out.append("\n");
    }
    return out;
}

} // namespace kalua::vm::bytecode
