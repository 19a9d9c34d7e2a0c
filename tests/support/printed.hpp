#pragma once

#include <unistd.h>

#include <cstdio>
#include <functional>

#include "support/test.hpp"

/// What `action` and its kernels write to standard output.
inline std::string printed_by(const std::function<void()>& action) {
  struct redirection {
    std::FILE* file = std::tmpfile();
    int terminal = dup(STDOUT_FILENO);

    ~redirection() {
      std::fflush(stdout);
      dup2(terminal, STDOUT_FILENO);
      close(terminal);
      std::fclose(file);
    }
  } output;
  std::fflush(stdout);
  dup2(fileno(output.file), STDOUT_FILENO);
  action();
  dc::synchronize();
  std::fflush(stdout);
  std::string text(static_cast<std::size_t>(lseek(STDOUT_FILENO, 0, SEEK_END)), '\0');
  return pread(STDOUT_FILENO, text.data(), text.size(), 0) == std::ssize(text) ? text
                                                                               : "(unreadable)";
}
