// Greedy decoding: the 64-bit place of each row's largest half, and the first of them if there are several.
func.func @main(%logits: tensor<4x3000xf16>) -> tensor<4xi64> {
  %least = arith.constant 0xFC00 : f16
  %zero = arith.constant 0 : i64
  %no_values = tensor.empty() : tensor<4xf16>
  %no_places = tensor.empty() : tensor<4xi64>
  %values = linalg.fill ins(%least : f16) outs(%no_values : tensor<4xf16>) -> tensor<4xf16>
  %places = linalg.fill ins(%zero : i64) outs(%no_places : tensor<4xi64>) -> tensor<4xi64>
  %best:2 = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(r, c) -> (r, c)>, affine_map<(r, c) -> (r)>, affine_map<(r, c) -> (r)>]}
      ins(%logits : tensor<4x3000xf16>) outs(%values, %places : tensor<4xf16>, tensor<4xi64>) {
  ^bb0(%x: f16, %value: f16, %place: i64):
    %column = linalg.index 1 : index
    %here = arith.index_cast %column : index to i64
    %larger = arith.maximumf %x, %value : f16
    %wins = arith.cmpf ogt, %x, %value : f16
    %chosen = arith.select %wins, %here, %place : i64
    linalg.yield %larger, %chosen : f16, i64
  } -> (tensor<4xf16>, tensor<4xi64>)
  return %best#1 : tensor<4xi64>
}
