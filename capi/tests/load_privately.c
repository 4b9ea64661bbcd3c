/* `load_privately LIBRARY [HOME PACKAGES]` loads the library as a plug-in loader would, and makes a translator. */
#include <dlfcn.h>
#include <gcn2spv.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!library) return puts(dlerror()), 1;
    gcn2spv_status (*create)(const char *, const gcn2spv_runtime *, gcn2spv_translator **, gcn2spv_error *);
    void (*destroy)(gcn2spv_translator *);
    *(void **)&create = dlsym(library, "gcn2spv_translator_create");
    *(void **)&destroy = dlsym(library, "gcn2spv_translator_destroy");
    gcn2spv_runtime runtime = {argc > 3 ? argv[2] : NULL, argc > 3 ? argv[3] : NULL};
    gcn2spv_translator *translator;
    gcn2spv_error error;
    if (create(NULL, &runtime, &translator, &error)) return puts(error.message), 1;
    destroy(translator);
    return dlclose(library);
}
