// Allocation that cannot fail. Every size is bounded by the budget (P8), so running out means that
// the machine cannot honour it, and the process ends. Any thread.
#pragma once

#include <stddef.h>

void *allocate(size_t size);
void *allocate_zeroed(size_t count, size_t size);
void *allocate_aligned(size_t alignment, size_t size);
void *reallocate(void *block, size_t size);

// Zeroed memory on huge pages where the kernel has them, resident only once it is used.
void *allocate_pages(size_t size);
void free_pages(void *pages, size_t size);
