// A recommender's lookup: the weighted sum of the rows that each bag's 64-bit indices pick, for any number of bags.
func.func @main(%table: tensor<500x96xf16>, %indices: tensor<?x12xi64>, %weights: tensor<?x12xf32>) -> tensor<?x96xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %bags = tensor.dim %indices, %c0 : tensor<?x12xi64>
  %empty = tensor.empty(%bags) : tensor<?x96xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x96xf32>) -> tensor<?x96xf32>
  %y = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
      affine_map<(b, d, k) -> (b, k)>, affine_map<(b, d, k) -> (b, k)>, affine_map<(b, d, k) -> (b, d)>]}
      ins(%indices, %weights : tensor<?x12xi64>, tensor<?x12xf32>) outs(%init : tensor<?x96xf32>) {
  ^bb0(%index: i64, %weight: f32, %sum: f32):
    %row = arith.index_cast %index : i64 to index
    %column = linalg.index 1 : index
    %0 = tensor.extract %table[%row, %column] : tensor<500x96xf16>
    %1 = arith.extf %0 : f16 to f32
    %2 = arith.mulf %1, %weight : f32
    %3 = arith.addf %sum, %2 : f32
    linalg.yield %3 : f32
  } -> tensor<?x96xf32>
  return %y : tensor<?x96xf32>
}
