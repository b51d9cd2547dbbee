/* The C interface of wavelift, which compiles GPU kernels from LLVM IR and MLIR to AMD code objects.
 * Generated from crates/capi/src. All text is UTF-8. */

#ifndef WAVELIFT_H
#define WAVELIFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How much a diagnostic matters.
typedef enum WaveliftSeverity {
  // There is no code object.
  WAVELIFT_SEVERITY_ERROR,
  // There is one, but not quite the one that was asked for.
  WAVELIFT_SEVERITY_WARNING,
  // An explanation of what the compiler did.
  WAVELIFT_SEVERITY_REMARK,
} WaveliftSeverity;

// A target and a set of options. Any number of threads may compile with one at once.
typedef struct WaveliftCompiler WaveliftCompiler;

// A code object, or the errors that there are in its place. It owns all that is read from it.
// Later releases may add fields to the end of the structs that it points to.
typedef struct WaveliftResult WaveliftResult;

// A kernel of a code object.
typedef struct WaveliftKernel {
  // Its symbol.
  const char *name;
  // Its vector registers.
  uint32_t vgprs;
  // Its scalar registers, with those that the chip reserves.
  uint32_t sgprs;
  // LDS for each workgroup, besides what a launch adds.
  uint32_t lds_bytes;
  // Private memory for each thread, for arrays and spills.
  uint32_t scratch_bytes;
  // How many of its waves one SIMD can hold.
  uint32_t occupancy;
  // The most threads in a workgroup.
  uint32_t max_block_threads;
  // The only block that it may be launched with, or zeros.
  uint32_t required_block[3];
  // The only grid that it may be launched with, or zeros.
  uint32_t required_grid[3];
  // The size of its argument segment.
  uint32_t argument_bytes;
} WaveliftKernel;

// One place in a kernel's argument segment.
typedef struct WaveliftArgument {
  // Its first byte.
  uint32_t offset;
  // How many bytes it has.
  uint32_t size;
  // Its kind in the metadata, such as "by_value" or "global_buffer". The driver fills in those that
  // start with "hidden_".
  const char *kind;
  // The type in the source of the argument that it belongs to, or NULL.
  const char *type_name;
} WaveliftArgument;

// One thing that the compiler has to say.
typedef struct WaveliftDiagnostic {
  // How much it matters.
  enum WaveliftSeverity severity;
  // What happened.
  const char *message;
  // What the author can do about it, or NULL.
  const char *remedy;
  // All of it for people to read, with its line of the text.
  const char *rendered;
  // The first byte of the text that it is about.
  size_t start;
  // The byte after the last.
  size_t end;
  // The line of `start`, from 1, or 0 if it is about no place.
  size_t line;
  // The column of `start` in characters, from 1.
  size_t column;
} WaveliftDiagnostic;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library, such as "0.1.0".
const char *wavelift_version(void);

// Makes a compiler. It never returns NULL: a mistake in either argument is the error of each compilation.
//
// `target` is a chip such as "gfx1100", a target id such as "gfx942:xnack-", or NULL for the chip
// that each text names. `options` is NULL, or flags of `wavelift compile` parted by spaces, such as
// "--fp-contract=fast --cu-mode".
//
// # Safety
//
// Each argument is NULL or ends with a zero byte.
struct WaveliftCompiler *wavelift_compiler_new(const char *target,
                                               const char *options);

// Frees a compiler. Its results stay valid.
//
// # Safety
//
// It is NULL, or comes from `wavelift_compiler_new` and is not used again.
void wavelift_compiler_free(struct WaveliftCompiler *compiler);

// Compiles every kernel of `text`, which is LLVM IR or MLIR, into one code object. It never returns
// NULL. Messages call the text `name`, which may be NULL.
//
// # Safety
//
// `text` has `size` bytes, and `name` is NULL or ends with a zero byte.
struct WaveliftResult *wavelift_compile(const struct WaveliftCompiler *compiler,
                                        const char *name,
                                        const char *text,
                                        size_t size);

// The code object, for `hipModuleLoadData`, or NULL if there were errors. Its length is written to
// `size`, unless that is NULL.
const uint8_t *wavelift_result_code_object(const struct WaveliftResult *result, size_t *size);

// The code object as assembly text, or NULL if there were errors.
const char *wavelift_result_assembly(const struct WaveliftResult *result);

// The kernel with this index, in the order of the text, or NULL past the last.
const struct WaveliftKernel *wavelift_result_kernel(const struct WaveliftResult *result,
                                                    size_t index);

// The place with this index in the argument segment of a kernel, or NULL past the last.
const struct WaveliftArgument *wavelift_result_argument(const struct WaveliftResult *result,
                                                        size_t kernel,
                                                        size_t index);

// The error, warning or remark with this index, or NULL past the last.
const struct WaveliftDiagnostic *wavelift_result_diagnostic(const struct WaveliftResult *result,
                                                            size_t index);

// Frees a result, and all that was read from it.
//
// # Safety
//
// It is NULL, or comes from `wavelift_compile` and is not used again.
void wavelift_result_free(struct WaveliftResult *result);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* WAVELIFT_H */
