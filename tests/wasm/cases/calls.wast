;; Calls with more values than there are registers, and chains far deeper than the stack.
(module
  (type $narrow (func (param i32 i64) (result i64 f64)))
  (table funcref (elem $narrow))

  ;; Each round passes through a frame with few arguments and one with many.
  (func $narrow (export "rounds") (type $narrow)
    (if (i32.eqz (local.get 0))
      (then (return (local.get 1) (f64.const 0.5))))
    (return_call $wide (local.get 0) (local.get 1)
      (i64.const 1) (i64.const 2) (i64.const 3) (i64.const 4) (i64.const 5) (i64.const 6)
      (i64.const 7) (i64.const 8) (i64.const 9) (i64.const 10) (i64.const 11) (i64.const 12)
      (f64.const 1) (f64.const 2) (f64.const 3) (f64.const 4) (f64.const 5) (f64.const 6)
      (f64.const 7) (f64.const 8) (f64.const 9) (f32.const 100)))
  (func $wide (param $left i32) (param $sum i64)
    (param i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f32)
    (result i64 f64)
    (i32.sub (local.get $left) (i32.const 1))
    ;; 12 * 11 + 9 + 100 - 1
    (i64.add (local.get $sum) (i64.mul (local.get 13) (local.get 12)))
    (i64.add (i64.trunc_f64_s (local.get 22)))
    (i64.add (i64.trunc_f32_s (local.get 23)))
    (i64.sub (local.get 2))
    (return_call_indirect (type $narrow) (i32.const 0)))

  ;; Moves each of twelve arguments one place to the left, `left` times.
  (func $rotate (export "rotate") (param $left i32)
    (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32)
    (result i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32)
    (if (local.get $left)
      (then (return_call $rotate (i32.sub (local.get $left) (i32.const 1))
        (local.get 2) (local.get 3) (local.get 4) (local.get 5) (local.get 6) (local.get 7)
        (local.get 8) (local.get 9) (local.get 10) (local.get 11) (local.get 12) (local.get 1))))
    (local.get 1) (local.get 2) (local.get 3) (local.get 4) (local.get 5) (local.get 6)
    (local.get 7) (local.get 8) (local.get 9) (local.get 10) (local.get 11) (local.get 12))

  (func $reverse (param i32 f32 i64 f64) (result f64 i64 f32 i32)
    (local.get 3) (local.get 2) (local.get 1) (local.get 0))
  (func (export "mixed") (param i32) (result i32 f64 i64 f32 i32)
    (local.get 0)
    (call $reverse (local.get 0) (f32.const 1.5) (i64.const -2) (f64.const 3.25))
    (i32.add (local.get 0)))

  (func $endless (export "endless") (param i64) (result i64)
    (i64.xor (call $endless (i64.add (local.get 0) (i64.const 1))) (local.get 0))))

(assert_return (invoke "rounds" (i32.const 1000000) (i64.const 7))
  (i64.const 240000007) (f64.const 0.5))
(assert_return
  (invoke "rotate" (i32.const 1200005) (i32.const 1) (i32.const 2) (i32.const 3) (i32.const 4)
    (i32.const 5) (i32.const 6) (i32.const 7) (i32.const 8) (i32.const 9) (i32.const 10)
    (i32.const 11) (i32.const 12))
  (i32.const 6) (i32.const 7) (i32.const 8) (i32.const 9) (i32.const 10) (i32.const 11)
  (i32.const 12) (i32.const 1) (i32.const 2) (i32.const 3) (i32.const 4) (i32.const 5))
(assert_exhaustion (invoke "endless" (i64.const 0)) "call stack exhausted")
(assert_return (invoke "mixed" (i32.const 21))
  (i32.const 21) (f64.const 3.25) (i64.const -2) (f32.const 1.5) (i32.const 42))
