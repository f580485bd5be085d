-- The utf8 library.
local check = require("./modules/check")
local expect, refuse = check.expect, check.refuse

local text = "a\u{E9}\u{20AC}\u{1F600}"
expect(utf8.char(), utf8.char(97, 0xE9, 0x20AC, 0x1F600) == text, utf8.char(0xD800))(
    "", true, "\xED\xA0\x80"
)
refuse(utf8.char, 0x110000)("invalid argument #1 to 'char' (value out of range)")
refuse(utf8.char, 1, -1)("invalid argument #2 to 'char' (value out of range)")
for length, bounds in { { 0, 0x7F }, { 0x80, 0x7FF }, { 0x800, 0xFFFF }, { 0x10000, 0x10FFFF } } do
    for _, code in bounds do
        expect(#utf8.char(code), utf8.codepoint(utf8.char(code)))(length, code)
    end
end
expect(utf8.codepoint(text, 1, -1))(97, 233, 8364, 128512)
expect(utf8.codepoint(text, 3, 2))()
refuse(utf8.codepoint, text, 3)("invalid UTF-8 code")
refuse(utf8.codepoint, text, 0)("invalid argument #2 to 'codepoint' (out of range)")
refuse(utf8.codepoint, text, 1, 11)("invalid argument #3 to 'codepoint' (out of range)")
expect(utf8.len(text), utf8.len(""), utf8.len(text, 4), utf8.len(text, 1, 2), utf8.len(text, 11))(
    4, 0, 2, 2, 0
)
refuse(utf8.len, text, 12)("invalid argument #2 to 'len' (initial position out of string)")
refuse(utf8.len, text, 1, 11)("invalid argument #3 to 'len' (final position out of string)")

local invalid = {
    "\x80", "\xC3", "\xC0\x80", "\xE0\x9F\xBF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xFF",
}
for _, bytes in invalid do
    expect(utf8.len("ab" .. bytes))(nil, 3)
    refuse(utf8.codepoint, bytes)("invalid UTF-8 code")
    refuse(utf8.codes(bytes))("invalid UTF-8 code")
end

expect(utf8.offset(text, 3), utf8.offset(text, 5), utf8.offset(text, 6), utf8.offset(text, 2, 4))(
    4, 11, nil, 7
)
expect(
    utf8.offset(text, -1), utf8.offset(text, -4), utf8.offset(text, -5), utf8.offset(text, 0, 6)
)(7, 1, nil, 4)
refuse(utf8.offset, text, 1, 3)("initial position is a continuation byte")
refuse(utf8.offset, text, 1, 12)("invalid argument #3 to 'offset' (position out of range)")

local codes = {}
for position, code in utf8.codes(text) do
    codes[position] = code
end
expect(codes)({ 97, 233, [4] = 8364, [7] = 128512 })
expect(text:gsub(utf8.charpattern, "x"))("xxxx", 4)
refuse(utf8.codes("a\x80"))("invalid UTF-8 code")
