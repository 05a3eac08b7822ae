// A compiler for programs under Wine, which cannot wait for a Linux program or read its output.
// It hands its arguments to the cross compiler, with Linux's names for their files.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static char *linux_name(const char *path) {
    char *(*convert)(const wchar_t *) = (void *)GetProcAddress(GetModuleHandleA("kernel32"), "wine_get_unix_file_name");
    wchar_t wide[4096];
    MultiByteToWideChar(CP_ACP, 0, path, -1, wide, 4096);
    return convert(wide);
}

// A path starts at its drive's letter, which may follow an option's name.
static char *translated(char *word) {
    char *colon = strstr(word, ":\\"), *result = word;
    if (colon && colon > word) __mingw_asprintf(&result, "%.*s%s", (int)(colon - 1 - word), word, linux_name(colon - 1));
    return result;
}

int main(int count, char **words) {
    int (*run)(char **, int waits) = (void *)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
    char folder[MAX_PATH], log[MAX_PATH], **command = calloc(count + 4, sizeof *command);
    GetTempPathA(MAX_PATH, folder);
    GetTempFileNameA(folder, "log", 0, log);
    command[0] = "/bin/sh";
    command[1] = "-c";
    command[2] = "TMPDIR=/tmp exec /usr/bin/x86_64-w64-mingw32-g++-posix \"$@\" >\"$0\" 2>&1";
    command[3] = linux_name(log);
    for (int i = 1; i < count; ++i) command[3 + i] = translated(words[i]);
    const int status = run(command, 1);
    FILE *said = fopen(log, "rb"), *to = count > 1 && !strcmp(words[1], "--version") ? stdout : stderr;
    char part[4096];
    for (size_t length; (length = fread(part, 1, sizeof part, said));) fwrite(part, 1, length, to);
    fclose(said);
    remove(log);
    return status != 0;
}
