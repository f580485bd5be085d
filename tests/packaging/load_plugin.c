#include <dlfcn.h>
#include <stdio.h>

int main(int count, char** arguments) {
    void* plugin = dlopen(arguments[count - 1], RTLD_NOW | RTLD_LOCAL);
    if (plugin == NULL)
        return puts(dlerror());
    printf("%d\n", ((int (*)(void))dlsym(plugin, "runPlugin"))());
    return dlclose(plugin);
}
