// dibs-micro: the cost of each step of a claim, on its own.
#include "bench/micro/suites.h"

int main(int count, char **words)
{
    suite_add_core();
    suite_add_storage();
    suite_add_codecs();
    return micro_main(count, words);
}
