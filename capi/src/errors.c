/* The interface's version, its errors, and the check of arguments that translating and evaluating share. */
#include <stdarg.h>
#include <stdio.h>

#include "internal.h"

uint32_t gcn2spv_interface_version(void) { return GCN2SPV_INTERFACE_VERSION; }

gcn2spv_status gcn2spv_fail(gcn2spv_error *error, gcn2spv_status status, const char *format, ...) {
    if (!error) return status;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof error->message) { /* do not end in the middle of a character */
        size_t end = sizeof error->message - 2;
        while (end > 0 && (error->message[end] & 0xC0) == 0x80) end--;
        error->message[end] = 0;
    }
    error->address = -1;
    return status;
}

gcn2spv_status gcn2spv_check_state(const gcn2spv_state *state, gcn2spv_error *error) {
    if (!state || !state->read) return gcn2spv_fail(error, GCN2SPV_ARGUMENT, "a state with a read function is needed");
    if ((state->user_data_count && !state->user_data) || (state->register_count && !state->registers))
        return gcn2spv_fail(error, GCN2SPV_ARGUMENT, "the state counts user data or registers that it lacks");
    return GCN2SPV_OK;
}
