/* Evaluates a plan for one draw, without Python, and prints what there is to bind.
 *
 *     cc print_bindings.c $(pkg-config --cflags --libs gcn2spv_plan) -o print_bindings
 *     print_bindings PLAN MEMORY ADDRESS [USER_DATA_WORD...]
 *
 * PLAN holds `Plan.to_bytes()`. MEMORY is a file of guest memory that starts at ADDRESS.
 */
#include <gcn2spv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t address;
    size_t size;
    unsigned char bytes[1 << 24];
} file;

static void stop(const char *cause, const char *name) {
    fprintf(stderr, "print_bindings: %s%s\n", cause, name);
    exit(2);
}

static void load(const char *path, file *out) {
    FILE *in = fopen(path, "rb");
    if (!in) stop("cannot open ", path);
    out->size = fread(out->bytes, 1, sizeof out->bytes, in);
    if (!feof(in)) stop("cannot read all of ", path);
    fclose(in);
}

static size_t read_guest(void *context, uint64_t address, void *out, size_t size) {
    const file *memory = context;
    uint64_t offset = address - memory->address;
    if (offset >= memory->size) return 0;
    if (size > memory->size - offset) size = memory->size - offset;
    memcpy(out, memory->bytes + offset, size);
    return size;
}

int main(int argc, char **argv) {
    static file packed, memory;
    uint32_t user_data[16];
    if (argc < 4 || argc > 20) stop("give a plan, a memory file, its address, and up to 16 words of user data", "");
    load(argv[1], &packed);
    load(argv[2], &memory);
    memory.address = strtoull(argv[3], NULL, 0);
    for (int i = 4; i < argc; i++) user_data[i - 4] = (uint32_t)strtoul(argv[i], NULL, 0);

    gcn2spv_error error;
    const gcn2spv_plan *plan;
    gcn2spv_evaluator *evaluator;
    if (gcn2spv_plan_load(packed.bytes, packed.size, &plan, &error) || gcn2spv_evaluator_create(&evaluator, &error))
        stop(error.message, "");
    gcn2spv_state state = {plan->entry, user_data, (size_t)argc - 4, NULL, 0, read_guest, &memory};
    gcn2spv_resources resources;
    if (gcn2spv_evaluate(evaluator, plan, &state, &resources, &error)) stop(error.message, "");

    printf("key %016" PRIx64 " %s\n", resources.key, resources.fits ? "fits" : "needs another module");
    for (size_t i = 0; i < resources.descriptor_count; i++) {
        const gcn2spv_descriptor *d = &resources.descriptors[i];
        printf("set %u binding %u[%u] type %u: ", d->binding->set, d->binding->binding, d->element,
               d->binding->descriptor_type);
        if (d->is_null)
            printf("null\n");
        else if (d->binding->source == GCN2SPV_SOURCE_SAMPLER)
            printf("filters %u %u\n", d->sampler.mag_filter, d->sampler.min_filter);
        else if (d->binding->source == GCN2SPV_SOURCE_IMAGE)
            printf("0x%" PRIx64 ", %u x %u, format %u\n", d->address, d->image.width, d->image.height, d->format);
        else if (d->size == GCN2SPV_HOST_SIZE)
            printf("0x%" PRIx64 " on\n", d->address);
        else
            printf("0x%" PRIx64 ", %" PRIu64 " bytes\n", d->address, d->size);
    }
    for (size_t i = 0; i < resources.vertex_input_count; i++) {
        const gcn2spv_vertex_input *v = &resources.vertex_inputs[i];
        printf("location %u: 0x%" PRIx64 ", stride %u, format %u\n", v->attribute->location, v->address, v->stride,
               v->format);
    }
    gcn2spv_evaluator_destroy(evaluator);
    gcn2spv_plan_destroy(plan);
    return 0;
}
