// Runs numpy_peer.py, and asks it to time Python statements.
#pragma once

#include "common.hpp"

#include <sys/socket.h>
#include <unistd.h>

// The process stays up, so that NumPy can take turns with the other contenders.
class NumPy {
    FILE *answers;

  public:
    NumPy(const char *python, const char *script, int64_t count) {
        int ends[2];
        require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0, "no socket pair");
        if (fork() == 0) {
            dup2(ends[1], 0);
            dup2(ends[1], 1);
            unsetenv("OPENBLAS_CORETYPE");
            unsetenv("OPENBLAS_L2_SIZE");
            execlp(python, python, script, std::to_string(count).c_str(), nullptr);
            _exit(1);
        }
        close(ends[1]);
        answers = fdopen(ends[0], "r");
    }

    double seconds(const std::string &statement) {
        char line[64];
        usleep(20000); // idle OpenMP threads spin for a moment, and must not take NumPy's core
        dprintf(fileno(answers), "%s\n", statement.c_str());
        require(std::fgets(line, sizeof line, answers), "NumPy failed");
        return std::stod(line);
    }
};
