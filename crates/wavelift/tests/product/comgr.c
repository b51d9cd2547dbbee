/* Prints what AMD's comgr reads in the code object on standard input, as HIP asks it to. */
#include <amd_comgr/amd_comgr.h>
#include <stdio.h>
#include <stdlib.h>

#define MUST(call) ((call) == AMD_COMGR_STATUS_SUCCESS || (fputs(#call, stderr), exit(1), 0))

typedef amd_comgr_metadata_node_t Node;

static char bytes[1 << 24], text[1 << 12];

static const char *string(Node map, const char *key) {
    Node node;
    size_t size;
    if (amd_comgr_metadata_lookup(map, key, &node)) return "-";
    MUST(amd_comgr_get_metadata_string(node, &size, NULL));
    MUST(amd_comgr_get_metadata_string(node, &size, text));
    return text;
}

static size_t list(Node map, const char *key, Node *node) {
    size_t size;
    MUST(amd_comgr_metadata_lookup(map, key, node));
    MUST(amd_comgr_get_metadata_list_size(*node, &size));
    return size;
}

static void print_symbol(amd_comgr_data_t data, const char *name) {
    amd_comgr_symbol_t symbol;
    amd_comgr_symbol_type_t type;
    uint64_t size;
    MUST(amd_comgr_symbol_lookup(data, name, &symbol));
    MUST(amd_comgr_symbol_get_info(symbol, AMD_COMGR_SYMBOL_INFO_TYPE, &type));
    MUST(amd_comgr_symbol_get_info(symbol, AMD_COMGR_SYMBOL_INFO_SIZE, &size));
    printf("%s: type %d, %lu bytes\n", name, (int)type, (unsigned long)size);
}

int main(void) {
    amd_comgr_data_t data;
    Node root, kernels, kernel, args, arg;
    size_t size = fread(bytes, 1, sizeof bytes, stdin);
    MUST(amd_comgr_create_data(AMD_COMGR_DATA_KIND_EXECUTABLE, &data));
    MUST(amd_comgr_set_data(data, size, bytes));
    MUST(amd_comgr_get_data_isa_name(data, &size, NULL));
    MUST(amd_comgr_get_data_isa_name(data, &size, text));
    puts(text);
    MUST(amd_comgr_get_data_metadata(data, &root));
    for (size_t k = 0, count = list(root, "amdhsa.kernels", &kernels); k < count; k++) {
        MUST(amd_comgr_index_list_metadata(kernels, k, &kernel));
        print_symbol(data, string(kernel, ".name"));
        print_symbol(data, string(kernel, ".symbol"));
        for (size_t a = 0, places = list(kernel, ".args", &args); a < places; a++) {
            MUST(amd_comgr_index_list_metadata(args, a, &arg));
            printf("%s ", string(arg, ".offset"));
            printf("%s ", string(arg, ".value_kind"));
            puts(string(arg, ".type_name"));
        }
    }
    return 0;
}
