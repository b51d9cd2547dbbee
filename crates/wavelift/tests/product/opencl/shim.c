// Stands in front of the OpenCL library, and makes a real driver pass for a worse or a better one.
// It is linked against that library, which therefore supplies every function that is not here.
//
//   SHIM_LINK=FILE     clLinkProgram fails as on Mali-G52, and adds a line to FILE
//   SHIM_OPTIONS=TEXT  replaces the options of clBuildProgram
//   SHIM_1033=BITS     answers the device query with that number, in hexadecimal

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name) *)dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

enum { INVALID_OPERATION = -59 };

void *clLinkProgram(void *context, uint32_t device_count, void *devices, const char *options,
                    uint32_t count, void *programs, void *notify, void *data, int32_t *status) {
    const char *path = getenv("SHIM_LINK");
    if (!path) {
        return REAL(clLinkProgram)(context, device_count, devices, options, count, programs, notify,
                                   data, status);
    }
    FILE *log = fopen(path, "a");
    fputs("link\n", log);
    fclose(log);
    *status = INVALID_OPERATION;
    return NULL;
}

int32_t clBuildProgram(void *program, uint32_t count, void *devices, const char *options,
                       void *notify, void *data) {
    const char *other = getenv("SHIM_OPTIONS");
    return REAL(clBuildProgram)(program, count, devices, other ? other : options, notify, data);
}

int32_t clGetDeviceInfo(void *device, uint32_t query, size_t room, void *value, size_t *size) {
    char name[16];
    snprintf(name, sizeof name, "SHIM_%04X", query);
    const char *text = getenv(name);
    if (!text) {
        return REAL(clGetDeviceInfo)(device, query, room, value, size);
    }
    uint64_t answer = strtoull(text, NULL, 16);
    if (value && room >= sizeof answer) {
        memcpy(value, &answer, sizeof answer);
    }
    if (size) {
        *size = sizeof answer;
    }
    return 0;
}
