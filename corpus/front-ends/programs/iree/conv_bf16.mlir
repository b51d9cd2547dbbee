// A strided 3x3 convolution of bf16 in NHWC, with a bias and a leaky ReLU.
func.func @main(%image: tensor<1x17x17x16xbf16>, %filters: tensor<3x3x16x32xbf16>, %bias: tensor<32xf32>) -> tensor<1x8x8x32xbf16> {
  %zero = arith.constant 0.0 : f32
  %slope = arith.constant 0.125 : f32
  %empty = tensor.empty() : tensor<1x8x8x32xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<1x8x8x32xf32>) -> tensor<1x8x8x32xf32>
  %sums = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%image, %filters : tensor<1x17x17x16xbf16>, tensor<3x3x16x32xbf16>) outs(%init : tensor<1x8x8x32xf32>) -> tensor<1x8x8x32xf32>
  %narrow = tensor.empty() : tensor<1x8x8x32xbf16>
  %y = linalg.generic {iterator_types = ["parallel", "parallel", "parallel", "parallel"], indexing_maps = [
      affine_map<(n, h, w, f) -> (n, h, w, f)>, affine_map<(n, h, w, f) -> (f)>, affine_map<(n, h, w, f) -> (n, h, w, f)>]}
      ins(%sums, %bias : tensor<1x8x8x32xf32>, tensor<32xf32>) outs(%narrow : tensor<1x8x8x32xbf16>) {
  ^bb0(%sum: f32, %b: f32, %unused: bf16):
    %0 = arith.addf %sum, %b : f32
    %1 = arith.mulf %0, %slope : f32
    %2 = arith.maximumf %0, %1 : f32
    %3 = arith.truncf %2 : f32 to bf16
    linalg.yield %3 : bf16
  } -> tensor<1x8x8x32xbf16>
  return %y : tensor<1x8x8x32xbf16>
}
