// RUN: mlir-translate -mlir-to-llvmir %s | FileCheck %s

// Each minimum and maximum is declared once for each type, in either form of its operation.

// CHECK-LABEL: define void @integers(i32 %0, <8 x i32> %1) {
llvm.func @integers(%s: i32, %v: vector<8xi32>) {
  // CHECK-NEXT: = call i32 @llvm.umin.i32(i32 %0, i32 %0)
  llvm.intr.umin(%s, %s) : (i32, i32) -> i32
  // CHECK-NEXT: = call <8 x i32> @llvm.umin.v8i32(<8 x i32> %1, <8 x i32> %1)
  "llvm.intr.umin"(%v, %v) : (vector<8xi32>, vector<8xi32>) -> vector<8xi32>
  // CHECK-NEXT: = call i32 @llvm.umax.i32(i32 %0, i32 %0)
  llvm.intr.umax(%s, %s) : (i32, i32) -> i32
  // CHECK-NEXT: = call <8 x i32> @llvm.umax.v8i32(<8 x i32> %1, <8 x i32> %1)
  "llvm.intr.umax"(%v, %v) : (vector<8xi32>, vector<8xi32>) -> vector<8xi32>
  // CHECK-NEXT: = call i32 @llvm.smin.i32(i32 %0, i32 %0)
  llvm.intr.smin(%s, %s) : (i32, i32) -> i32
  // CHECK-NEXT: = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %1, <8 x i32> %1)
  "llvm.intr.smin"(%v, %v) : (vector<8xi32>, vector<8xi32>) -> vector<8xi32>
  // CHECK-NEXT: = call i32 @llvm.smax.i32(i32 %0, i32 %0)
  llvm.intr.smax(%s, %s) : (i32, i32) -> i32
  // CHECK-NEXT: = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %1, <8 x i32> %1)
  "llvm.intr.smax"(%v, %v) : (vector<8xi32>, vector<8xi32>) -> vector<8xi32>
  llvm.return
}

// CHECK-LABEL: define void @floats(double %0, <2 x half> %1) {
llvm.func @floats(%s: f64, %v: vector<2xf16>) {
  // CHECK-NEXT: = call double @llvm.minnum.f64(double %0, double %0)
  llvm.intr.minnum(%s, %s) : (f64, f64) -> f64
  // CHECK-NEXT: = call <2 x half> @llvm.minnum.v2f16(<2 x half> %1, <2 x half> %1)
  "llvm.intr.minnum"(%v, %v) : (vector<2xf16>, vector<2xf16>) -> vector<2xf16>
  // CHECK-NEXT: = call double @llvm.maxnum.f64(double %0, double %0)
  llvm.intr.maxnum(%s, %s) : (f64, f64) -> f64
  // CHECK-NEXT: = call <2 x half> @llvm.maxnum.v2f16(<2 x half> %1, <2 x half> %1)
  "llvm.intr.maxnum"(%v, %v) : (vector<2xf16>, vector<2xf16>) -> vector<2xf16>
  // CHECK-NEXT: = call double @llvm.minimum.f64(double %0, double %0)
  llvm.intr.minimum(%s, %s) : (f64, f64) -> f64
  // CHECK-NEXT: = call <2 x half> @llvm.minimum.v2f16(<2 x half> %1, <2 x half> %1)
  "llvm.intr.minimum"(%v, %v) : (vector<2xf16>, vector<2xf16>) -> vector<2xf16>
  // CHECK-NEXT: = call double @llvm.maximum.f64(double %0, double %0)
  llvm.intr.maximum(%s, %s) : (f64, f64) -> f64
  // CHECK-NEXT: = call <2 x half> @llvm.maximum.v2f16(<2 x half> %1, <2 x half> %1)
  "llvm.intr.maximum"(%v, %v) : (vector<2xf16>, vector<2xf16>) -> vector<2xf16>
  llvm.return
}

// CHECK-DAG: declare i32 @llvm.umax.i32(i32, i32)
// CHECK-DAG: declare <8 x i32> @llvm.umin.v8i32(<8 x i32>, <8 x i32>)
// CHECK-DAG: declare <2 x half> @llvm.maximum.v2f16(<2 x half>, <2 x half>)
