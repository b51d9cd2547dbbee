// Compiles a file of LLVM IR or MLIR to a code object, and lists its kernels.
//
//   cc compile.c $(pkg-config --cflags --libs wavelift) -o compile
//   ./compile kernel.mlir gfx942 kernel.hsaco --explain

#include <stdio.h>
#include <stdlib.h>

#include <wavelift.h>

static char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (!file) return NULL;
  long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  char *text = length < 0 ? NULL : (char *)malloc((size_t)length + 1);
  rewind(file);
  if (text) *size = fread(text, 1, (size_t)length, file);
  fclose(file);
  return text;
}

static bool write_file(const char *path, const uint8_t *bytes, size_t size) {
  FILE *file = fopen(path, "wb");
  if (!file) return false;
  bool is_whole = fwrite(bytes, 1, size, file) == size;
  return fclose(file) == 0 && is_whole;
}

static void list_kernels(const WaveliftResult *result) {
  const WaveliftKernel *kernel;
  for (size_t k = 0; (kernel = wavelift_result_kernel(result, k)); k++) {
    printf("%s: %u VGPRs, occupancy %u\n", kernel->name, kernel->vgprs, kernel->occupancy);
    const WaveliftArgument *argument;
    for (size_t a = 0; (argument = wavelift_result_argument(result, k, a)); a++)
      printf("  %u bytes at %u: %s\n", argument->size, argument->offset,
             argument->type_name ? argument->type_name : argument->kind);
  }
}

int main(int argc, char **argv) {
  if (argc < 4) {
    fprintf(stderr, "usage: %s FILE CHIP OUTPUT [OPTIONS]\n", argv[0]);
    return 2;
  }
  size_t size = 0;
  char *text = read_file(argv[1], &size);
  if (!text) {
    perror(argv[1]);
    return 1;
  }
  WaveliftCompiler *compiler = wavelift_compiler_new(argv[2], argc > 4 ? argv[4] : NULL);
  WaveliftResult *result = wavelift_compile(compiler, argv[1], text, size);
  wavelift_compiler_free(compiler);
  free(text);

  const WaveliftDiagnostic *diagnostic;
  for (size_t i = 0; (diagnostic = wavelift_result_diagnostic(result, i)); i++)
    fprintf(stderr, "%s\n", diagnostic->rendered);
  list_kernels(result);

  const uint8_t *code_object = wavelift_result_code_object(result, &size);
  bool is_written = code_object && write_file(argv[3], code_object, size);
  if (code_object && !is_written) perror(argv[3]);
  wavelift_result_free(result);
  return is_written ? 0 : 1;
}
