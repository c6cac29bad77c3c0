// The jobs of the growth benchmark that use the C++ interface.
#pragma once

#include <span>

struct growth_job {
  const char* name;
  int usual_size;
  void (*run)(int size);
};

std::span<const growth_job> growth_jobs();
