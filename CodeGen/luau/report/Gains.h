// For each piece of advice, the part of its finding's time that following it saves. They are round
// figures; docs/tuning.md compares what they predict with what was saved.
#pragma once

namespace kalua::jit::gain {

/// The change cannot be made, whatever other findings about the same subject say.
inline constexpr double kRuledOut = -1;

inline constexpr double kReusedTable = 0.5;
inline constexpr double kHoistedClosure = 0.8;
inline constexpr double kWholeConstructor = 0.7;
inline constexpr double kDenseArray = 0.5;
inline constexpr double kClearedSet = 0.3;
inline constexpr double kOneLayout = 0.5;
inline constexpr double kOneSlot = 0.3;
inline constexpr double kOneType = 0.8;
inline constexpr double kNoMetamethod = 0.7;
inline constexpr double kNoEnvironment = 0.8;
inline constexpr double kJoinedOnce = 0.7;
inline constexpr double kKeptResult = 0.8;
inline constexpr double kInlined = 0.8;
inline constexpr double kFewerSpills = 0.1;
inline constexpr double kVectorized = 0.5;
inline constexpr double kNoExits = 0.3;
inline constexpr double kOptimized = 0.5;

} // namespace kalua::jit::gain
