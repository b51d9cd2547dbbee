// Sorts each row of 64-bit integers in place, the largest first.
func.func @main(%x: tensor<70x21xi64>) -> tensor<70x21xi64> {
  %y = iree_linalg_ext.sort dimension(1) outs(%x : tensor<70x21xi64>) {
  ^bb0(%a: i64, %b: i64):
    %in_order = arith.cmpi sgt, %a, %b : i64
    iree_linalg_ext.yield %in_order : i1
  } -> tensor<70x21xi64>
  return %y : tensor<70x21xi64>
}
