-- Mixes two tracks of 16-bit audio, each with its own gain, and clips the sum.

local SAMPLES = 4096

local function mix(out: buffer, left: buffer, right: buffer, leftGain: number, rightGain: number)
    for at = 0, buffer.len(out) - 2, 2 do
        local sum = buffer.readi16(left, at) * leftGain + buffer.readi16(right, at) * rightGain
        buffer.writei16(out, at, math.clamp(sum, -32768, 32767))
    end
end

local function newTone(pitch: number): buffer
    local track = buffer.create(SAMPLES * 2)
    for sample = 0, SAMPLES - 1 do
        buffer.writei16(track, sample * 2, 30000 * math.sin(sample * pitch))
    end
    return track
end

return function()
    local left, right, out = newTone(0.031), newTone(0.047), buffer.create(SAMPLES * 2)
    local total = 0
    for round = 1, 2000 do
        mix(out, left, right, 0.8, round / 2000)
        total += buffer.readi16(out, round * 2)
    end
    return total
end
