local function drift(steps)
    local sum = 0
    local v0, v1, v2, v3, v4, v5, v6, v7, v8, v9 = 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5
    for i = 1, steps do
        v0 += i; v1 += i; v2 += i; v3 += i; v4 += i
        v5 += i; v6 += i; v7 += i; v8 += i; v9 += i
    end
    sum += v0 + v1 + v2 + v3 + v4 + v5 + v6 + v7 + v8 + v9
    local v10, v11, v12, v13, v14, v15, v16, v17, v18, v19 = 10.5, 11.5, 12.5, 13.5, 14.5, 15.5, 16.5, 17.5, 18.5, 19.5
    for i = 1, steps do
        v10 += i; v11 += i; v12 += i; v13 += i; v14 += i
        v15 += i; v16 += i; v17 += i; v18 += i; v19 += i
    end
    sum += v10 + v11 + v12 + v13 + v14 + v15 + v16 + v17 + v18 + v19
    local v20, v21, v22, v23, v24, v25, v26, v27, v28, v29 = 20.5, 21.5, 22.5, 23.5, 24.5, 25.5, 26.5, 27.5, 28.5, 29.5
    for i = 1, steps do
        v20 += i; v21 += i; v22 += i; v23 += i; v24 += i
        v25 += i; v26 += i; v27 += i; v28 += i; v29 += i
    end
    sum += v20 + v21 + v22 + v23 + v24 + v25 + v26 + v27 + v28 + v29
    local v30, v31, v32, v33, v34, v35, v36, v37, v38, v39 = 30.5, 31.5, 32.5, 33.5, 34.5, 35.5, 36.5, 37.5, 38.5, 39.5
    for i = 1, steps do
        v30 += i; v31 += i; v32 += i; v33 += i; v34 += i
        v35 += i; v36 += i; v37 += i; v38 += i; v39 += i
    end
    sum += v30 + v31 + v32 + v33 + v34 + v35 + v36 + v37 + v38 + v39
    return sum
end

local result = 0
for _ = 1, 4000 do
    result += drift(1000)
end
print(result)
