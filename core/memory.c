#include "core/memory.h"

#include "core/base.h"

#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void *or_exit(void *block)
{
    if (block == NULL) {
        warnx("out of memory; lower --memory or give the process more");
        _exit(EXIT_FAILURE);
    }
    return block;
}

void *allocate(size_t size)
{
    return or_exit(malloc(max_u64(size, 1)));
}

void *allocate_zeroed(size_t count, size_t size)
{
    return or_exit(calloc(max_u64(count, 1), size));
}

void *allocate_aligned(size_t alignment, size_t size)
{
    return or_exit(aligned_alloc(alignment, round_up(size, alignment)));
}

void *reallocate(void *block, size_t size)
{
    return or_exit(realloc(block, max_u64(size, 1)));
}

void *allocate_pages(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    or_exit(pages == MAP_FAILED ? NULL : pages);
    (void)madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void free_pages(void *pages, size_t size)
{
    (void)munmap(pages, size);
}
