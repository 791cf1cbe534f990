// Each argument is a step, so that a test can make a process end in any way. After "exec" and its
// kin, the remaining steps are those of the new program.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

__global__ void sound(int *data) {
    data[threadIdx.x] = 1;
}

__global__ void racy(int *data) {
    data[0] = threadIdx.x; // race
}

__global__ void wait_for(volatile int *flag) {
    while (!*flag)
        continue;
}

static void launch(void (*kernel)(int *)) {
    int *data;
    cudaMalloc(&data, 256);
    kernel<<<1, 64>>>(data);
    cudaDeviceSynchronize();
    cudaFree(data);
}

static void start_waiting() {
    int *flag;
    cudaMallocHost(&flag, sizeof *flag);
    *flag = 0;
    wait_for<<<1, 1>>>(flag);
}

static void limit(int resource, rlim_t most) {
    rlimit both = {most, most};
    setrlimit(resource, &both);
}

// Returns in the child. The parent waits for it, and ends well whatever became of it.
static void go_on_in_child() {
    if (fork() == 0)
        return;
    wait(nullptr);
    exit(0);
}

static void vfork_a_child() {
    if (vfork() == 0) {
        execlp("no-such-program", "no-such-program", nullptr);
        _exit(1);
    }
    wait(nullptr);
}

static void pause_for_ever() {
    puts("ready");
    fflush(stdout);
    for (;;)
        pause();
}

int main(int, char **words) {
    char *self = words[0];
    int *leaked;
    limit(RLIMIT_CORE, 0);
    for (char **next = words + 1; *next; next++) {
        const std::string step = *next;
        char *environment[] = {(char *)"WORD=given", nullptr};
        if (step == "sound")
            launch(sound);
        else if (step == "racy")
            launch(racy);
        else if (step == "busy")
            start_waiting();
        else if (step == "leak")
            cudaMalloc(&leaked, 4);
        else if (step == "abort")
            abort();
        else if (step == "kill")
            raise(SIGKILL);
        else if (step == "fail")
            return 9;
        else if (step == "_exit")
            _exit(0);
        else if (step == "_Exit")
            _Exit(0);
        else if (step == "quick_exit")
            quick_exit(0);
        else if (step == "exec")
            execv(*next = self, next);
        else if (step == "execlp")
            execlp("echo", "echo", "one", "two", nullptr);
        else if (step == "execle")
            execle("/bin/sh", "sh", "-c", "echo $WORD", nullptr, environment);
        else if (step == "bad-exec")
            execl("/no/such/program", "program", nullptr);
        else if (step == "fork")
            go_on_in_child();
        else if (step == "vfork")
            vfork_a_child();
        else if (step == "daemon" && daemon(1, 1) != 0)
            return 1;
        else if (step == "nap")
            usleep(300000);
        else if (step == "pause")
            pause_for_ever();
        else if (step == "chatter")
            while (puts("more") >= 0)
                continue;
        else if (step == "close")
            closefrom(0);
        else if (step == "no-descriptors")
            limit(RLIMIT_NOFILE, 0);
        else if (step == "no-file-size")
            limit(RLIMIT_FSIZE, 0);
        else if (step == "nobody" && setuid(65534) != 0)
            return 1;
        else if (step == "system" && system(*++next) < 0)
            return 1;
    }
}
