;; Labels that carry values, and code that cannot be reached.
(module
  (func (export "fibonacci") (param $left i32) (result i64)
    (local $a i64) (local $b i64)
    (i64.const 0) (i64.const 1)
    (loop $again (param i64 i64) (result i64)
      (local.set $b) (local.set $a)
      (local.get $b) (i64.add (local.get $a) (local.get $b))
      (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1))))
      drop))

  (func (export "switch") (param i32) (result i32)
    (block $two (result i32)
      (block $one (result i32)
        (br_table $one $two 2 $one $two (i32.const 5) (local.get 0)))
      (i32.add (i32.const 10)))
    (i32.add (i32.const 100)))

  (func (export "negate_if") (param i32 f64) (result f64)
    (local.get 1)
    (if (param f64) (result f64) (local.get 0) (then f64.neg)))

  (func (export "dead") (result i32)
    (block $out (result i32)
      (br $out (i32.const 3))
      select
      (loop (param i32) (result i32) (br_if 0 (i32.const 1)))
      (br_if $out)
      i32.div_s)))

(assert_return (invoke "fibonacci" (i32.const 50)) (i64.const 12586269025))
(assert_return (invoke "switch" (i32.const 0)) (i32.const 115))
(assert_return (invoke "switch" (i32.const 1)) (i32.const 105))
(assert_return (invoke "switch" (i32.const 2)) (i32.const 5))
(assert_return (invoke "switch" (i32.const 3)) (i32.const 115))
(assert_return (invoke "switch" (i32.const -1)) (i32.const 105))
(assert_return (invoke "negate_if" (i32.const 1) (f64.const 2)) (f64.const -2))
(assert_return (invoke "negate_if" (i32.const 0) (f64.const 2)) (f64.const 2))
(assert_return (invoke "dead") (i32.const 3))

(assert_invalid (module (func (result i32) unreachable f32.neg)) "type mismatch")
(assert_invalid (module (func (result i32) (if (result i32) (i32.const 1) (then (i32.const 2)))))
  "type mismatch")
(assert_invalid (module (func (i32.const 1) (block drop) drop)) "type mismatch")
